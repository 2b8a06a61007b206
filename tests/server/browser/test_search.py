import pytest

from deogen.prediction.api import predict

pytestmark = pytest.mark.browser


def search(page, text):
    page.get_by_role("combobox").click()
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


def test_what_is_pasted_takes_the_place_of_the_last_search(page, expect, shows):
    page.goto("/#/explain/P36897/N45S")
    shows("TGFBR1", "N45S")
    search(page, "HBB E7V")
    shows("HBB", "E7V")
    expect(page).to_have_title("HBB E7V · deogen")
    search(page, "hemoglobin beta")
    expect(page.locator("h1")).to_have_text("HBB")


def test_a_suggestion_keeps_the_change_that_was_typed_first(page, shows):
    page.goto("/")
    page.get_by_role("combobox").fill("N45S TGF-beta receptor")
    page.get_by_role("option", name="TGFBR1 N45S").click()
    shows("TGFBR1", "N45S")


def test_tab_takes_the_highlighted_suggestion(page, expect, shows):
    page.goto("/")
    page.get_by_role("combobox").fill("hemoglobin subunit bet")
    expect(page.get_by_role("option").first).to_contain_text("P68871")
    for key in ("ArrowDown", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("E7V\n")
    shows("HBB", "E7V")


def test_the_examples_open_whether_they_name_a_protein_or_dna(page, expect):
    for index, title in enumerate(["BRAF V600E", "TP53 R175H", "RET C634R", "HFE C282Y"]):
        page.goto("/")
        page.locator(".examples a").nth(index).click()
        expect(page.locator("h1")).to_have_text(title)


def test_a_coordinate_is_offered_on_each_assembly(page, expect):
    page.goto("/")
    search(page, "6-26093141-G-A")
    expect(page.locator("h1")).to_have_text("No result")
    assert "--" not in page.get_by_role("alert").inner_text()
    page.get_by_role("link", name="GRCh37").click()
    expect(page.locator("h1")).to_have_text("HFE C282Y")


@pytest.mark.parametrize("text", ["P36897 A45S", "<img/src=x>&%+ N45S"])
def test_a_bad_variant_gets_its_reason(page, expect, text):
    page.goto("/")
    search(page, text)
    with pytest.raises(Exception) as refusal:
        predict(text)
    expect(page.get_by_role("alert").locator("p")).to_have_text(str(refusal.value))


def test_other_proteins_are_offered_only_for_a_name_that_was_not_understood(page, expect):
    page.goto("/#/explain/BRCA/C61G")
    expect(page.locator(".choices a").first).to_contain_text("BRCA1")
    page.goto("/#/explain/TP53/A175H")
    expect(page.locator("main")).to_contain_text("Residue 175")
    page.wait_for_load_state("networkidle")
    expect(page.locator(".choices a")).to_have_count(0)
