import re

import pytest

from deogen.prediction.api import predict
from deogen.report import report
from deogen.report.figures.sequence import CELL, ROWS, TOP
from tests.report.structures import helix

pytestmark = pytest.mark.browser


def cell(position, mutant):
    return {"x": (position - 0.5) * CELL, "y": TOP + (ROWS.index(mutant) + 0.5) * CELL}


def test_from_the_sequence_to_a_variant_to_every_figure(page, expect, shows, downloaded):
    page.goto("/#/explain/TGFBR1")
    page.get_by_text("Choose a change").click()
    block = page.locator("[data-start='41']")
    block.click(position={"x": block.bounding_box()["width"] * 0.45, "y": 24})
    page.get_by_role("link", name="S Ser").click()
    shows("TGFBR1", "N45S")

    page.get_by_text("Amino-acid difference").click()
    expect(page.locator("[data-figure=difference]")).to_contain_text("Hydrophobicity")
    page.get_by_role("button", name="Running total").click()
    expect(page.locator("[data-view=path]").first).to_be_visible()
    tip = page.locator("#tip")
    page.locator(".driver .value").first.hover()
    expect(tip).to_contain_text("training variants")
    page.locator("[data-figure=distribution] [data-tip]").last.hover()
    expect(tip).to_contain_text("Score 0.975 to 1.000")
    page.locator("[data-figure=profile] .canvas").hover(position=cell(41, "V"))
    expect(tip).to_contain_text("UniProt: C41Y is pathogenic")
    expect(tip).to_contain_text("Burial")
    page.locator(".domains [data-tip]").first.hover()
    expect(tip).to_contain_text("PF01064")
    assert downloaded("Download report") == (
        "deogen-TGFBR1-N45S.html",
        report("P36897", "N45S").html,
    )
    assert downloaded("Download all scores")[1].count("\n") == 1 + 503 * 19


def test_the_paragraph_is_copied(page, expect):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/#/explain/P68871/E7V")
    page.get_by_role("button", name="Copy", exact=True).click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == predict("P68871", "E7V").report_text


def test_back_returns_to_the_region_and_the_measure_of_the_heat_map(page, expect, shows):
    page.goto("/#/explain/TGFBR1")
    page.get_by_role("button", name="Evidence score").click()
    expect(page.locator(".landscape")).to_have_attribute("data-measure", "evidence_score")
    page.get_by_role("button", name="Residues").first.click()
    page.locator(".heat-map .scroller").evaluate("one => one.scrollLeft = 3000")
    page.locator(".heat-map .canvas").hover(position=cell(232, "W"))
    other = predict("TGFBR1", "K232W")
    expect(page.locator("#tip")).to_contain_text(f"K232WEvidence score {other.evidence_score:.3f}")
    page.evaluate("scrollTo(0, 150)")
    page.locator(".heat-map .canvas").click(position=cell(232, "W"))
    shows("TGFBR1", "K232W")
    page.go_back()
    expect(
        page.locator("[data-measure=evidence_score][data-position='1'] .heat-map.zoomed")
    ).to_be_visible()
    assert page.locator(".heat-map .scroller").evaluate("one => one.scrollLeft") == 3000
    assert page.evaluate("scrollY") == 150


def test_a_tap_on_cells_too_narrow_to_aim_at_zooms(page, expect):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/#/explain/HBB")
    page.locator(".heat-map .canvas").tap(position={"x": 100, "y": 100})
    expect(page.locator(".heat-map.zoomed")).to_be_visible()
    assert page.url.endswith("/HBB")


def test_titin_zooms_on_a_double_click_and_leads_to_its_deleterious_changes(page, expect):
    page.goto("/#/explain/titin")
    page.locator(".heat-map .canvas").dblclick(position={"x": 300, "y": 100}, timeout=300_000)
    expect(page.locator(".heat-map.zoomed")).to_be_visible()
    assert page.url.endswith("/titin")
    expect(page.locator(".notice:visible")).to_contain_text("MANE Select")
    expect(page.locator(".landscape")).to_contain_text(
        re.compile(r"[1-9][\d,]* \((?!0%).*\) are deleterious")
    )
    page.get_by_role("button", name="Next deleterious position").click()
    expect(page.locator("#tip")).to_contain_text(", deleterious")


def test_a_position_outside_the_protein_is_an_error(page, expect):
    page.goto("/#/explain/TP53")
    page.get_by_text("Choose a change").click()
    page.get_by_label("Position", exact=True).press_sequentially("1750")
    expect(page.locator(".navigator [role=status]")).to_contain_text("runs from 1 to 393")
    expect(page.locator(".mutants a:visible")).to_have_count(0)


def test_the_keyboard_alone_gets_everywhere(page, expect, shows):
    page.goto("/#/explain/TGFBR1")
    expect(page.locator("h1")).to_be_focused()
    for key in (
        ["Tab"] * 3 + ["Enter", "Tab"] + ["ArrowDown"] * 4 + ["ArrowRight", "Enter", "Enter"]
    ):
        page.keyboard.press(key, delay=20)
    shows("TGFBR1", "C41A")
    page.focus(".profile .scroller")
    for key in ("ArrowRight", "Enter", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    shows("TGFBR1", "T42V")


@pytest.mark.parametrize("place", ["", "explain/P36897/N45S", "explain/HBB", "file", "model"])
def test_nothing_leaves_a_narrow_screen(page, place):
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(f"/#/{place}")
    page.wait_for_selector(".heat-map" if "explain" in place else "h1")
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    beyond = "all => all.filter(one => one.getBoundingClientRect().right > 320).length"
    assert page.locator(".key text, .inputs td").evaluate_all(beyond) == 0


def test_the_theme_follows_the_system_but_paper_stays_white(page):
    page.goto("/")
    ground = "getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] / 255"
    assert page.evaluate(ground) > 0.9
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(ground) < 0.1
    page.emulate_media(media="print")
    assert page.evaluate(ground) == 1


def test_the_model_is_taken_from_either_address_and_kept(page, expect, shows):
    with page.expect_request(re.compile("landscape.*model=copy")):
        page.goto("/?model=copy#/explain/P36897/N45S")
    expect(page.get_by_role("button", name="copy", exact=True)).to_have_attribute(
        "aria-pressed", "true"
    )
    page.get_by_role("button", name="default").click()
    page.get_by_role("link", name="Model").click()
    expect(page.locator("main")).to_contain_text("Known failures")
    assert page.url.endswith("#/model?model=default")


def drawn_pixels(page):
    return page.locator(".viewer canvas").evaluate(
        """canvas => {
          const copy = new OffscreenCanvas(200, 100).getContext("2d");
          copy.drawImage(canvas, 0, 0, 200, 100);
          const { data } = copy.getImageData(0, 0, 200, 100);
          return data.filter((one, at) => at % 4 == 3 && one).length;
        }"""
    )


def test_an_uploaded_structure_is_checked_drawn_kept_and_saved(page, expect, downloaded, tmp_path):
    for gene in ("SLN", "HBB"):
        (tmp_path / f"{gene}.pdb").write_text(helix(gene))
    page.goto("/#/explain/SLN/I14A")
    page.set_input_files(".structure input", tmp_path / "HBB.pdb")
    expect(page.locator(".structure [role=alert]")).to_contain_text(
        "HBB.pdb: is of another protein"
    )
    page.set_input_files(".structure input", tmp_path / "SLN.pdb")
    expect(page.locator(".structure")).to_contain_text("I14 is the green ball")
    assert drawn_pixels(page) > 100
    page.goto("/#/explain/SLN/T13A")
    expect(page.locator(".structure")).to_contain_text("T13 is the green ball")

    (tmp_path / "saved.html").write_text(downloaded("Download report")[1], "utf-8")
    page.context.set_offline(True)
    page.goto((tmp_path / "saved.html").as_uri())
    assert drawn_pixels(page) > 100


def test_a_saved_report_works_offline_and_prints_legibly(page, expect, shows, tmp_path):
    report("P36897", "N45S").save(tmp_path / "report.html")
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    shows("TGFBR1", "N45S")
    for button, measure in [("Effect", "effect"), ("Score", "score")]:
        page.get_by_role("button", name=button, exact=True).click()
        expect(page.locator(".landscape")).to_have_attribute("data-measure", measure)
    page.locator("[data-figure=profile] .canvas").hover(position=cell(45, "V"))
    expect(page.locator("#tip b")).to_have_text("N45")

    assert 1 <= len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) <= 5
    page.emulate_media(media="print")
    sizes = "all => all.map(one => parseFloat(getComputedStyle(one).fontSize) * one.currentCSSZoom)"
    assert min(page.locator("main :is(p, dd, td):visible").evaluate_all(sizes)) >= 12  # 9 pt
    assert "N45S" in page.evaluate("document.documentElement.style.getPropertyValue('--title')")


def test_a_report_works_in_a_notebooks_frame(page, expect, tmp_path):
    (tmp_path / "cell.html").write_text(
        '<meta charset="utf-8">' + report("SLN")._repr_html_(), "utf-8"
    )
    page.goto((tmp_path / "cell.html").as_uri())
    frame = page.frame_locator("iframe")
    frame.locator(".heat-map .scroller").press("ArrowRight")
    expect(frame.locator("#tip b")).to_have_text("G2A")


def test_the_api_page_shows_the_answer_to_a_post(page, expect):
    page.goto("/docs")
    page.get_by_text("Predict many variants").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"gene": "TGFBR1"')
