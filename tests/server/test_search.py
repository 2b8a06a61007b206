import pytest

from deogen.server.search import suggestions, understood
from deogen.variants.errors import VariantError


@pytest.mark.parametrize(
    ("typed", "text", "assembly"),
    [
        ("titin", "TTN", ""),
        ("hemoglobin beta", "HBB", ""),
        ("Hemoglobin subunit beta p.Glu7Val", "HBB p.Glu7Val", ""),
        ("insulin", "INS", ""),
        ("R175H TP53", "TP53 R175H", ""),
        ("chr7:140453136:A:T (hg19)", "chr7:140453136:A:T", "hg19"),
        ("GRCh38: 7-140753336-A-T", "7-140753336-A-T", "GRCh38"),
    ],
)
def test_names_orders_and_assemblies_are_understood(typed, text, assembly):
    assert understood(typed) == (text, assembly)


@pytest.mark.parametrize(
    "typed",
    [
        "S100P",
        "TP53 C1R",
        "hemoglobin",
        "receptor kinase",
        "TP53 R175H R248Q",
        "NM_000546.6(TP53):c.524G>A (p.Arg175His)",
    ],
)
def test_what_needs_no_help_or_would_need_a_guess_is_left_alone(typed):
    assert understood(typed) == (typed, "")


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("titin", "TTN"),
        ("hemoglobin beta", "HBB"),
        ("R175H tp53", "TP53 R175H"),
        ("P36897 N45S", "TGFBR1 N45S"),
        ("chr7:140753336:A:T", "chr7:140753336:A:T GRCh38"),
    ],
)
def test_the_best_suggestion_comes_first_and_keeps_the_change(typed, first):
    assert suggestions(typed)[0].text == first


def test_a_genes_second_product_is_offered_by_its_accession():
    assert [one.text for one in suggestions("CDKN2A")[:2]] == ["CDKN2A", "Q8N726"]


def test_a_change_alone_is_not_taken_for_a_protein():
    with pytest.raises(VariantError, match="No protein is named"):
        understood("R175H")
