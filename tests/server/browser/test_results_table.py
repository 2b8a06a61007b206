import csv
import io
import json
from pathlib import Path

import pytest

from deogen.prediction.api import scan

pytestmark = pytest.mark.browser

LAB_SHEET = Path(__file__).parents[1] / "cases" / "lab_sheet.xlsx"
LISTED = ["TP53 P36P", "TP53 P72R", "TP53 R213*", "TGFBR1 N45S", "<img/src=x> A1B", "TGFBR1 R487W"]
TRIO = (
    "##fileformat=VCFv4.2\n##reference=GRCh38\n"
    "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tchild\tmother\tfather\n"
    "chr10\t43114500\t.\tT\tC,G\t.\tPASS\t.\tGT\t0/1\t0/2\t0/0\n"
    "chr6\t26092913\t.\tG\tA\t.\tPASS\t.\tGT\t1|1\t0|1\t1|0\n"
)


@pytest.fixture
def written(tmp_path):
    def written(name, *lines):
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return written


def column(page, label):
    return page.locator(f'.results td[data-label="{label}"]').all_text_contents()


def upload(page, *paths):
    page.goto("/#/file")
    page.set_input_files("#upload [type=file]", paths)
    page.get_by_role("button", name="Score the file").click()
    page.wait_for_selector(".results, .notice:visible")


@pytest.fixture(params=["application", "saved report"])
def table_of(request, page, run, tmp_path):
    def table_of(path):
        if request.param == "application":
            upload(page, path)
        else:
            run("report", "--input", path, "-o", tmp_path / "report.html")
            page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("[data-part=count]:not(:empty)")

    return table_of


def test_it_sorts_filters_downloads_and_leads_to_explanations(
    page, shows, run, table_of, written, downloaded
):
    table_of(listed := written("list.txt", *LISTED))
    assert column(page, "Input") == LISTED
    page.get_by_role("button", name="Score", exact=True).click()
    printed = run("predict", "--input", listed, "--sort=score", "--format", "json")[1]
    assert column(page, "Input") == [row["input"] for row in json.loads(printed)]
    page.get_by_label("Result", exact=True).select_option("not_missense")
    assert column(page, "Input") == ["TP53 R213*", "TP53 P36P"]
    name, text = downloaded("Download CSV")
    rows = csv.DictReader(io.StringIO(text.lower()))
    assert (name, [row["input"] for row in rows]) == (
        "list-deogen-not_missense.csv",
        ["tp53 r213*", "tp53 p36p"],
    )
    page.get_by_role("button", name="Clear filters").click()
    page.get_by_label("Search the rows").fill("tgfbr1 487")
    page.get_by_role("link", name="R487W").click()
    shows("TGFBR1", "R487W")
    page.get_by_role("link", name="Back to the table").click()
    page.wait_for_selector(".results")
    assert column(page, "Input") == ["TGFBR1 R487W"]


def test_a_sheets_own_columns_and_rows_are_shown_and_searched(page, expect, table_of):
    table_of(LAB_SHEET)
    assert column(page, "Row")[:4] == ["3", "4", "5", "7"]
    page.get_by_label("Search the rows").fill("müller")
    assert column(page, "Sample ID") == ["LAB-002"]
    page.get_by_label("Search the rows").fill("")
    page.get_by_label("Sample", exact=True).select_option("LAB-003")
    assert column(page, "Comment") == ["unrelated"]
    page.get_by_role("link", name="R175H").click()
    expect(page.locator(".origin")).to_contain_text("LAB-003")


def test_a_sample_has_the_alleles_that_it_carries(page, table_of, written):
    table_of(written("trio.vcf", TRIO))
    assert column(page, "mother") == ["0/2", "0/2", "0|1"]
    for sample, variants in [
        ("child", "C634R C282Y"),
        ("mother", "C634G C282Y"),
        ("father", "C282Y"),
    ]:
        page.get_by_label("Sample", exact=True).select_option(sample)
        assert column(page, "Variant") == variants.split()


def test_a_gene_is_matched_exactly_also_by_the_files_own_symbol(page, written):
    upload(
        page,
        written(
            "genes.txt",
            "MET R988C",
            "HBB E6V",
            "AR R841C",
            "NOTCH2 C19W",
            "NOTCH2NLA C19W",
            "GBA N409S",
        ),
    )
    for box in ("Genes", "Search the rows"):
        for gene, found in [("MET", "MET"), ("ar", "AR"), ("NOTCH2", "NOTCH2"), ("GBA", "GBA1")]:
            page.get_by_label(box).fill(gene)
            assert column(page, "Gene") == [found]
        page.get_by_label(box).fill("")
    page.get_by_label("Genes").fill("ar, met")
    assert column(page, "Gene") == ["MET", "AR"]


def test_the_table_stays_as_it_was_left(page, expect, shows, written):
    upload(page, written("scan.txt", *scan("SLN").input))
    page.get_by_label("Search the rows").fill("O00631")
    page.get_by_role("button", name="Score", exact=True).click()
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_label("Search the rows")).to_be_in_viewport()
    left = column(page, "Variant")

    with page.expect_response("**/results?model=copy"):
        page.get_by_role("button", name="copy").click()
    page.get_by_role("link", name="Model").click()
    expect(page.locator("h1")).to_contain_text("Model")
    with page.context.expect_page():
        page.get_by_role("link", name="API").click()
    page.get_by_role("link", name="Results").click()
    expect(page.locator("[data-part=count]")).to_contain_text("Rows 101 to 200")
    assert column(page, "Variant") == left

    link = page.locator(".results td a").first
    with page.context.expect_page() as opened:
        link.click(modifiers=["ControlOrMeta"])
    shows("SLN", link.inner_text(), opened.value)
    opened.value.get_by_role("link", name="Back to the table").click()
    expect(opened.value.locator("[data-part=count]")).to_contain_text("Rows 101 to 200")


def test_each_file_keeps_its_own_rows(page, expect, shows, written):
    upload(page, written("first.txt", "HBB E7V"), written("second.txt", "SLN I14A"))
    page.get_by_role("link", name="E7V").click()
    shows("HBB", "E7V")
    upload(page, written("third.txt", "TP53 R175H"))
    page.go_back()
    expect(page.locator("h1")).to_have_text("Score a file")
    page.go_back()
    shows("HBB", "E7V")
    page.get_by_role("link", name="Back to the table").click()
    page.get_by_role("link", name="second.txt").click()
    expect(page.get_by_role("link", name="I14A")).to_be_visible()
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Results are not stored")


def test_a_download_is_of_the_file_as_it_was_scored(page, run, written, downloaded):
    upload(page, listed := written("list.vcf.hg19_multianno.txt", *LISTED))
    printed = run("predict", "--input", listed)[1]
    listed.write_text("HBB E7V")
    assert downloaded("Download TSV")[1] == printed
    assert page.get_by_role("button", name="Download VCF").count() == 0


def test_evidence_that_an_upload_withholds_stays_withheld(page, expect, splice_vcf, downloaded):
    upload(page, splice_vcf)
    assert downloaded("Download VCF")[1].startswith("##fileformat=VCF")
    page.get_by_label("Evidence", exact=True).select_option("withheld")
    page.locator(".results td a").click()
    expect(page.locator(".evidence .level")).to_have_text("Withheld")
    expect(page.locator(".evidence")).to_contain_text("splicing")
    expect(page.locator("blockquote")).to_contain_text("withheld")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [(["gene,change"], "no variants"), (["N45S", "R175H"], "the field “Protein”")],
)
def test_a_file_of_which_nothing_scores_gets_the_cause_at_the_top(
    page, expect, written, lines, cause
):
    upload(page, written("table.csv", *lines))
    expect(page.get_by_role("alert")).to_contain_text(cause)
    expect(page.locator(".counts, .remark")).to_have_count(0)


def test_a_refused_upload_leaves_the_form_as_it_was(page, expect, written):
    page.goto("/#/file")
    page.set_input_files("#upload [type=file]", written("list.txt", "N44S"))
    page.get_by_text("If the file needs help").click()
    page.get_by_label("Protein", exact=True).fill("TGFBR1")
    page.get_by_label("Offset").fill("1.5")
    page.get_by_role("button", name="Score the file").click()
    expect(page.get_by_role("alert")).to_have_text("The field “Offset” must be a whole number.")
    page.get_by_label("Offset").fill("1")
    page.get_by_role("button", name="Score the file").click()
    expect(page.get_by_role("link", name="N45S")).to_be_visible()


def test_a_table_fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 700})
    upload(page, LAB_SHEET)
    assert page.locator(".results .table").evaluate("one => one.scrollWidth == one.clientWidth")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_printed_table_stays_on_the_page(page, table_of):
    table_of(Path(__file__).parents[3] / "docs" / "example" / "trio.vcf")
    for shows_all in (False, True):
        if shows_all:
            page.locator(".menu input:not(:checked)").evaluate_all("all => all.map(b => b.click())")
        page.emulate_media(media="print")
        for width in (703, 965):  # upright A4 and sideways Letter, within the margins
            page.set_viewport_size({"width": width, "height": 900})
            assert page.evaluate("document.documentElement.scrollWidth") <= width
