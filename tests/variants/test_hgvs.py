from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deogen.variants.errors import VariantError
from deogen.variants.hgvs import parse_edit
from deogen.variants.notation import parse_variant
from deogen.variants.resolution import Resolver

pieces = "TP53 chr17 17 NC_000017.11 c. g. m. : _ - + * > / ( ) [ ] ; A C N del ins dup inv = 0 524"


@pytest.mark.parametrize(
    ("text", "assembly"),
    [
        *((f"chr7{s}140753336{s}A{s}T", "") for s in ":-_ \t"),
        *((t, "") for t in ("7:140753336A>T", "chr7:140,753,336 A>T", "7_140753336_A/T")),
        *((t, "") for t in ("chr7:g.140753336A>T", "7 140753336 140753336 a t")),
        *((t, "GRCh38") for t in ("NC_000007.14:g.140753336A>T", "NC_000007.14:140753335:A:T")),
        *((t, "GRCh38") for t in ("GRCh38:7:140753336:A:T", "chr7(GRCh38):g.140753336A>T")),
        *((t, "GRCh37") for t in ("NC_000007.13:g.140753336A>T", "7:140753336:A:T (hg19)")),
    ],
)
def test_coordinates_as_people_write_them(text, assembly):
    assert parse_variant(text).dna[1:] == (140753336, "A", "T", assembly)


@pytest.mark.parametrize(
    "text", ["NC_000007.12:g.140099605A>T", "NC_000007.14:g.1400A>T (hg19)", "chr7:140753336"]
)
def test_a_coordinate_that_is_unclear_is_refused(text):
    assert parse_variant(text).error


@pytest.mark.parametrize(
    ("texts", "edit"),
    [
        ("c.524G>A c.G524A C.524g>a c.[524G>A];[524G>A] c.524delGinsA", (524, 524, "G", "A")),
        ("c.4_5GT>AC c.4_5delGTinsAC c.4GT>AC c.4_5invGT", (4, 5, "GT", "AC")),
        ("c.4_5delinsAC c.4_5del2insAC", (4, 5, "NN", "AC")),
    ],
)
def test_spellings_of_one_edit(texts, edit):
    assert {parse_edit(text)[:4] for text in texts.split()} == {edit}


@pytest.mark.parametrize("text", ["c.0G>A", "c.5_4del", "c.4_9GT>AC", "c.524G>", "c.524G>Ax"])
def test_an_impossible_name_is_unreadable(text):
    with pytest.raises(VariantError, match="cannot be read"):
        parse_edit(text)


def test_a_name_that_the_shell_cut_says_so(told):
    assert "quotes" in told("KRAS c.35G")
    assert "quotes" in told("chr12:g.25245350C")


@settings(max_examples=400)
@given(st.lists(st.sampled_from([*pieces.split(), " ", "7675088"]), max_size=10).map("".join))
def test_any_text_gives_a_change_or_an_error(text):
    with suppress(VariantError):
        parse_edit(text)
    outcome = Resolver().resolve(parse_variant(text))
    assert (outcome.error is None) != (outcome.substitution is None)
