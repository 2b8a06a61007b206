"""A first download, from a site that hangs, refuses and then works."""

import pytest

pytestmark = pytest.mark.browser


@pytest.fixture
def hanging(upstream):
    upstream.asked.clear()
    upstream.awake.clear()
    yield upstream
    upstream.refuses = False
    upstream.awake.set()


def refuse(site):
    site.refuses = True
    site.awake.set()


def test_deogen2s_tables(page, expect, shows, hanging):
    page.goto("/#/explain/P36897/N45S")
    for _ in range(6):
        page.get_by_role("button", name="default").click()
        shows("TGFBR1", "N45S")
        page.get_by_role("button", name="deogen2").click()
        expect(page.locator("main")).to_contain_text("tables to download")
        expect(page.locator(".verdict")).to_have_count(0)
    assert len(set(hanging.asked)) == 1

    refuse(hanging)
    expect(page.get_by_role("alert")).to_contain_text("could not be downloaded. Try again")
    hanging.refuses = False
    page.get_by_role("button", name="deogen2").click()
    expect(page.locator("main")).to_contain_text("Model: deogen2")
    expect(page.locator(".evidence .level")).to_have_text("No level")
    expect(page.locator(".heat-map")).to_be_visible()


def test_a_structure_which_is_sought_only_when_asked_for(page, expect, shows, hanging):
    page.goto("/#/explain/SLN/I14A")
    shows("SLN", "I14A")
    assert hanging.asked == []
    for change in ("T13A", "I14A", "T13A"):
        page.get_by_role("button", name="Get it from AlphaFold DB").click()
        expect(page.get_by_text("Getting the structure")).to_be_visible()
        page.goto(f"/#/explain/SLN/{change}")
        shows("SLN", change)

    page.get_by_role("button", name="Get it from AlphaFold DB").click()
    refuse(hanging)
    expect(page.locator(".structure [role=alert]")).to_contain_text("could not be downloaded")
    hanging.refuses = False
    page.get_by_role("button", name="Get it from AlphaFold DB").click()
    expect(page.locator(".viewer canvas")).to_be_visible()
    expect(page.locator(".structure")).to_contain_text("confidence here (pLDDT) is 90")
