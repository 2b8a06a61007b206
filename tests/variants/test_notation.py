from contextlib import suppress

import pytest
from Bio.SeqUtils import seq3
from hypothesis import given, settings
from hypothesis import strategies as st

from deogen.variants.errors import VariantError
from deogen.variants.notation import change_from_residues, parse_change, parse_variant
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.substitution import Substitution

residues = st.sampled_from(AMINO_ACIDS)
substitutions = st.builds(Substitution, residues, st.integers(2, 40_000), residues).filter(
    lambda change: change.wild_type != change.mutant
)
pieces = st.sampled_from(
    [*"p. c. ( ) [ ] : ; , = * ? _ > %3D Arg Ter Sec fs del ins ext R H M 1 175".split(), " "]  # noqa: SIM905
)


@st.composite
def spellings(draw):
    change = draw(substitutions)
    name = draw(st.sampled_from([str, seq3]))
    form = draw(st.sampled_from(["{}", "p.{}", "p.({})", "(p.{})", "p.[{}]", " {} "]))
    case = draw(st.sampled_from([str, str.lower, str.upper]))
    text = f"{name(change.wild_type)}{change.position}{name(change.mutant)}"
    return change, case(form.format(text))


@given(spellings())
def test_every_spelling_reads_back(spelling):
    change, text = spelling
    assert parse_change(text) == change


@given(
    spellings(),
    st.sampled_from(["TP53", "C1R", "HLA-A", "P53_HUMAN", "P04637", "NM_000546.6"]),
    st.sampled_from([":", " ", "\t", ",", ";", " : "]),
)
def test_a_joined_variant_splits_into_its_parts(spelling, name, separator):
    change, text = spelling
    mention = parse_variant(f"{name}{separator}{text}")
    assert (mention.protein + mention.transcript, parse_change(mention.change)) == (name, change)


@given(substitutions, st.sampled_from(["fs", "fsTer7", "fs*7", "ext*4", "del", ":I193K", " I193K"]))
def test_nothing_after_a_substitution_is_ignored(change, tail):
    with pytest.raises(VariantError):
        parse_change(parse_variant(f"TP53 {change}{tail}").change)


@settings(max_examples=300)
@given(st.text() | st.lists(pieces, max_size=9).map("".join))
def test_any_text_gives_a_change_or_a_variant_error(text):
    with suppress(VariantError):
        change = parse_change(parse_variant(text).change)
        assert parse_change(str(change)) == change


@pytest.mark.parametrize(
    ("texts", "status", "word"),
    [
        ("p.Phe235%3D F235= F235F p.(=) p.= _wt p.Ter394=", "not_missense", "synonymous"),
        ("p.Gln35ArgfsTer7 Q35fs p.Ser64fs p.Q35Rfs*7 p.(Q35Rfs*?)", "not_missense", "frameshift"),
        ("R213* R213X p.Gln6Ter p.Arg213Stop p.K2_L3insTer", "not_missense", "stop gain"),
        ("p.Met1? M1I p.Met1Val p.0 p.(Met1?) p.Met1ext-5", "not_missense", "start loss"),
        ("p.Ter394Cys *394C p.Ter110GlnextTer17", "not_missense", "stop loss"),
        (
            "p.Phe508del p.K2_L3insQ p.Ala3dup p.Cys28delinsTrpVal deltaF508",
            "not_missense",
            "in-frame",
        ),
        ("p.X168_splice", "not_missense", "splice"),
        ("p.? p.Arg175?", "not_missense", "unknown effect"),
        ("p.Sec462Gly U462G p.Cys462Sec", "unsupported", "selenocysteine"),
        ("p.Arg175Xaa R175B", "unsupported", "undetermined"),
        (
            "D170N:I193K p.[Asp170Asn;Ile193Lys] D170N/I193K D170N+I193K D170N_I193K",
            "unsupported",
            "multiple",
        ),
        ("p.Trp24=/Cys R175H/C", "unsupported", "alternatives"),
        (
            "c.524G>A c.G524A 245G>A 17:7675088:C:T chr17-7675088-C-T rs28934578",
            "unsupported",
            "change of DNA",
        ),
        ("R175 175H Foo175His R-5H R1e3H DDX3X p.PR175H", "unreadable", "N45S"),
    ],
)
def test_other_changes_are_named(texts, status, word):
    for text in texts.split():
        with pytest.raises(VariantError) as raised:
            parse_change(text)
        assert (raised.value.status, word in raised.value.reason) == (status, True), text


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("NM_000546.6(TP53):c.524G>A (p.Arg175His)", ("TP53", "p.Arg175His", "NM_000546.6")),
        ("TP53(NM_000546.6):p.(Arg175His)", ("TP53", "p.(Arg175His)", "NM_000546.6")),
        ("TP53:NM_000546:exon5:c.G524A:p.R175H", ("TP53", "p.R175H", "NM_000546")),
        ("TP53 c.407G>A NP_001119590.1:p.R136H", ("TP53", "p.R136H", "NP_001119590.1")),
        ("enst00000269305 r175h", ("", "r175h", "ENST00000269305")),
        ("P04637-2:R175H", ("P04637", "R175H", "P04637-2")),
        ("TP53 p.R136H (NM_001126118.2)", ("TP53", "p.R136H", "NM_001126118.2")),
        ("TP53 c.524G>A uc002gij.3 p.R175H", ("TP53", "p.R175H", "UC002GIJ.3")),
        ("P04637 175 R H", ("P04637", "175 R H", "")),
    ],
)
def test_transcripts_are_kept_wherever_they_stand(text, parts):
    assert parse_variant(text)[:3] == parts


@pytest.mark.parametrize(
    "text",
    [
        *(f"TP53{joint}R175H" for joint in ("_", "-", ".", "/", "|", "_p.", "\u2013", " p", " p ")),
        *("TP53(R175H)", "TP53(p.(Arg175His))", "TP53 R175H.", "TP53 R175H\u200b # a hotspot"),
        *("TP53 175R>H", "TP53 175R>175H", "TP53 Arg175\u2192His", "TP53 Arg-175-His"),
        *("TP53 p.Arg175His (c.524G>A, het)", "TP53 R175H rs28934578", "TP53 c.524G>A (R175H)"),
        *("TP53 exon5 c.524G>A p.R175H", "TP53 p.[(Arg175His)];[(Arg175His)]"),
        *("TP53 p.(Arg175delinsHis)", "TP53 p.174_175RR>RH", "TP53 RC175HC", "TP53 (R175H)"),
        *("TP53 p.Arg175_Cys176delinsHisCys", "TP53 c.524G>A (p.Arg175His) Pathogenic"),
        *("TP53 c.524 G > A p.R175H, likely pathogenic, de novo", "TP53 (p.Arg175His) VUS"),
    ],
)
def test_variants_as_papers_and_reports_write_them(text):
    mention = parse_variant(text)
    assert (mention.protein, str(parse_change(mention.change))) == ("TP53", "R175H")


@pytest.mark.parametrize(
    "text",
    [
        *("p.R175H; c.375+1G>A", "Q35fs R175H", "Q35fs_R175H", "K2_R175H x", "R175H R248Q het"),
        *("c.524G>A (R175H) / c.743G>A (R248Q)", "c.524G>A (R175H) p.R248Q", "c.35G>T c.524G>A"),
        *("c.524G>A, 743G>A (p.R248Q)", "c.[524G>A;743G>A] p.R175H", "c.100del; c.524G>A p.R175H"),
        *("c.524G>A + IVS4+1G>A p.R175H", "c.215C>G R248Q", "p.R175H (c.524G>A; c.100del)"),
        *("p.Arg175_Cys176delinsHisTyr", "p.Arg175delinsHisHis", "p.Arg175_Pro177delinsHisPro"),
    ],
)
def test_a_second_variant_is_never_passed_over(told, text):
    assert not told(f"NM_000546.6 {text}").startswith(("ok", "needs_sequence"))


@pytest.mark.parametrize("filler", ["1", "A", " ", "(", "c.", "1,", "R1H ", "het ", "-", "chr"])
@pytest.mark.parametrize("length", [900, 400_000])
def test_long_text_is_refused(told, filler, length):
    assert not told(f"TP53 R{filler * (length // len(filler))}H").startswith("ok")


def test_a_gene_that_looks_like_a_change_is_one_only_when_no_protein_is_known():
    assert parse_variant("A2M:D3N").protein == "A2M"
    assert parse_variant("A2M:D3N", "YAP1")[:2] == ("YAP1", "A2M:D3N")
    assert parse_variant("A2M:D3N", implied=True)[:2] == ("", "A2M:D3N")


def test_no_gene_symbol_is_cut_in_two():
    genes = [gene for gene in human_proteome().genes if "-" in gene or "_" in gene]
    assert [gene for gene in genes if parse_variant(gene).protein] == []
    assert parse_variant("RS1:R102W", implied=True).protein == "RS1"


def test_unchanged_residues_around_a_change_are_dropped():
    assert change_from_residues("10", "AKL", "ARL") == "K11R"
    assert change_from_residues("10", "AKL", "SKV") == "A10S;L12V"
    assert change_from_residues("10", "AK", "A") == ""
    assert change_from_residues("286", "EE", "D*") == "E287*"
