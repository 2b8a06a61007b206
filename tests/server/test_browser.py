"""The application and saved reports in Chromium, as a user drives them."""

import json
import re
import shutil

import pytest

from benchmarks.serving import chromium, running_server
from deogen.io.files import shipped
from deogen.prediction.api import predict
from deogen.report import report
from deogen.report.figures.sequence import CELL, ROWS, TOP

pytestmark = pytest.mark.browser

FIGURES = ["score", "structures", "contributions", "values", "profile", "distribution", "heat_map"]
LISTED = ["TP53 P36P", "TP53 P72R", "TP53 R213*", "TGFBR1 N45S", "<img/src=x> A1B", "TGFBR1 R487W"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    copy = shutil.copytree(shipped("models") / "default", tmp_path_factory.mktemp("m") / "copy")
    with running_server("--model", "default", "--model", "deogen2", "--model", str(copy)) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


@pytest.fixture
def page(browser, server):
    """Any console error, or any request to another host, fails the test."""
    faults, addresses = [], []
    with browser.new_context(
        base_url=server.url, viewport={"width": 1280, "height": 900}
    ) as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        context.on("request", lambda request: addresses.append(request.url))
        yield page
    own = (f"{server.url}/", f"blob:{server.url}/", "data:", "file:")
    assert faults == []
    assert addresses and [address for address in addresses if not address.startswith(own)] == []


@pytest.fixture
def shows(page, expect):
    def shows(gene, change):
        expect(page.locator("h1:visible")).to_have_text(f"{gene} {change}")
        expect(page.locator(".verdict .score")).to_have_text(f"{predict(gene, change).score:.3f}")
        for name in FIGURES:
            expect(page.locator(f"[data-figure={name}]")).to_be_visible()

    return shows


def cell(position, mutant):
    return {"x": (position - 0.5) * CELL, "y": TOP + (ROWS.index(mutant) + 0.5) * CELL}


def column(page, name):
    return page.locator(f".results td.{name}").all_inner_texts()


def upload(page, path):
    page.goto("/#/file")
    page.set_input_files("input[type=file]", path)
    page.get_by_role("button", name="Score the file").click()
    page.wait_for_selector(".results, .notice")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path().read_text("utf-8")


def test_from_search_to_variant_to_every_figure(page, expect, shows):
    page.goto("/")
    page.get_by_role("combobox").fill("TGF-beta receptor")
    page.get_by_role("option", name="TGFBR1 P36897").click()
    expect(page.locator("h1")).to_have_text("TGFBR1")
    block = page.locator("[data-start='41']")
    block.click(position={"x": block.bounding_box()["width"] * 0.45, "y": 24})
    page.get_by_role("link", name="S Ser").click()
    shows("TGFBR1", "N45S")

    page.get_by_text("Amino-acid difference").click()
    expect(page.locator("[data-figure=difference]")).to_contain_text("Hydrophobicity")
    tip, pushed = page.locator("#tip"), predict("TGFBR1", "N45S").contributions["PR"]
    page.locator("[data-figure=contributions] [data-tip^='PROVEAN:']").hover()
    expect(tip).to_contain_text(f"{abs(pushed):.3f}")
    page.get_by_role("button", name="Running total").click()
    expect(page.locator("[data-figure=decision_path]")).to_be_visible()
    page.locator("[data-figure=values] [data-tip]").first.hover()
    expect(tip).to_contain_text("training variants")
    page.locator("[data-figure=distribution] [data-tip]").last.hover()
    expect(tip).to_contain_text("Scores 0.975 to 1.000")
    page.locator("[data-figure=profile] .canvas").hover(position=cell(45, "V"))
    expect(tip.locator("b")).to_have_text("N45")
    page.locator(".domains [data-tip]").first.hover()
    expect(tip).to_contain_text("PF01064")

    page.get_by_role("button", name="Residues").last.click()
    page.locator(".heat-map .canvas").hover(position=cell(41, "W"))
    other = predict("TGFBR1", "C41W")
    expect(tip).to_contain_text(f"C41WScore {other.score:.3f}, {other.prediction}")
    page.locator(".heat-map .canvas").click(position=cell(41, "W"))
    shows("TGFBR1", "C41W")
    page.go_back()
    shows("TGFBR1", "N45S")
    assert downloaded(page, "Download report") == report("P36897", "N45S").html
    assert downloaded(page, "Download all scores").count("\n") == 1 + 503 * 19


def test_a_name_that_is_typed_out_needs_no_click(page, expect):
    page.goto("/")
    page.get_by_role("combobox").fill("cellular tumor antigen p53")
    expect(page.get_by_role("option").first).to_contain_text("P04637")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("TP53")


def test_the_keyboard_alone_gets_everywhere(page, expect, shows):
    page.goto("/")
    page.get_by_role("combobox").press_sequentially("tgfbr1")
    expect(page.get_by_role("option").first).to_contain_text("P36897")
    page.wait_for_load_state("networkidle")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_be_focused()
    expect(page.locator("h1")).to_have_text("TGFBR1")
    for key in ["Tab"] * 4 + ["ArrowDown"] * 4 + ["ArrowRight", "Enter", "Enter"]:
        page.keyboard.press(key)
    shows("TGFBR1", "C41A")
    page.focus(".heat-map .scroller")
    for key in ("ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    shows("TGFBR1", "T42V")


def test_the_example_fits_a_narrow_screen(page, shows):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/")
    page.get_by_role("link", name="Load example").click()
    shows("TGFBR1", "N45S")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_model_is_switched_and_kept_in_the_address(page, expect, shows):
    page.goto("/#/explain/P36897/N45S")
    page.get_by_role("button", name="deogen2").click()
    expect(page.get_by_role("alert")).to_contain_text("DEOGEN_MIRROR")
    with page.expect_request(re.compile("landscape.*model=copy")):
        page.get_by_role("button", name="copy").click()
    page.reload()
    shows("TGFBR1", "N45S")
    expect(page.get_by_role("button", name="copy")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("link", name="Model").click()
    expect(page.locator("main")).to_contain_text("Accuracy on held-out variants")
    assert page.url.endswith("#/model?model=copy")


@pytest.mark.parametrize(("protein", "change"), [("P36897", "A45S"), ("<img/src=x>&%", "N45S")])
def test_a_bad_variant_gets_the_command_lines_sentence(page, expect, run, protein, change):
    page.goto("/")
    page.get_by_role("combobox").fill(protein)
    page.get_by_label("Change").fill(change)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("No result")
    sentence = page.get_by_role("alert").locator("p").inner_text()
    assert run("predict", protein, change)[2].endswith(f": {sentence}\n")


@pytest.mark.parametrize("where", ["application", "saved report"])
def test_a_files_table_sorts_filters_and_leads_to_explanations(page, shows, run, tmp_path, where):
    (listed := tmp_path / "list.txt").write_text("\n".join(LISTED))
    if where == "application":
        upload(page, listed)
        assert downloaded(page, "Download TSV") == run("predict", "--input", listed)[1]
    else:
        run("report", "--input", listed, "-o", tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
    assert column(page, "input") == LISTED
    page.get_by_role("button", name="Score").click()
    printed = run("predict", "--input", listed, "--sort=score", "--format", "json")[1]
    assert column(page, "input") == [row["input"] for row in json.loads(printed)]
    page.get_by_label("Show one kind").select_option("not_missense")
    assert column(page, "input") == ["TP53 R213*", "TP53 P36P"]
    page.get_by_label("Show one kind").select_option("")
    page.get_by_label("Filter").fill("tgfbr1 487")
    page.get_by_role("link", name="R487W").click()
    shows("TGFBR1", "R487W")
    page.get_by_role("link", name="Back to the table").click()
    page.wait_for_selector(".results")
    assert column(page, "input") == ["TGFBR1 R487W"]


def test_evidence_that_an_upload_withholds_stays_withheld(page, expect, splice_vcf):
    upload(page, splice_vcf)
    assert downloaded(page, "Download VCF").startswith("##fileformat=VCF")
    page.locator(".results td a").click()
    expect(page.locator(".verdict")).to_contain_text("Evidence: indeterminate")
    expect(page.locator(".notice:visible")).to_contain_text("withheld")
    page.wait_for_selector(".heat-map")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Results are not stored")


def test_an_unusable_upload_says_why(page, expect, tmp_path):
    (tmp_path / "empty.csv").touch()
    upload(page, tmp_path / "empty.csv")
    expect(page.get_by_role("alert")).to_contain_text("empty.csv: holds no variants.")


def test_a_saved_report_works_offline_and_prints(page, expect, shows, tmp_path):
    report("P36897", "N45S").save(tmp_path / "report.html")
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    shows("TGFBR1", "N45S")
    page.locator("[data-figure=profile] .canvas").hover(position=cell(45, "V"))
    expect(page.locator("#tip b")).to_have_text("N45")
    assert 1 <= len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) <= 4


def test_a_report_works_in_a_notebooks_frame(page, expect, tmp_path):
    (tmp_path / "cell.html").write_text(
        '<meta charset="utf-8">' + report("SLN")._repr_html_(), "utf-8"
    )
    page.goto((tmp_path / "cell.html").as_uri())
    frame = page.frame_locator("iframe")
    frame.locator(".heat-map .scroller").press("ArrowRight")
    expect(frame.locator("#tip b")).to_have_text("G2A")


def test_the_api_page_works_offline(page, expect):
    page.goto("/docs")
    page.get_by_text("Predict one variant").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"gene": "TGFBR1"')
