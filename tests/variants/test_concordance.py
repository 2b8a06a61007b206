import pytest

from deogen.variants.hgvs import GenomicChange
from deogen.variants.notation import Mention

R175 = GenomicChange("17", 7675088, "C", "T")
P72 = GenomicChange("17", 7676154, "G", "C")
UNKNOWN = "ENST00000999999"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("NM_000546.6(TP53):c.524G>A (p.Arg248Gln)", "lies in codon 175"),
        ("TP53 c.524G>C (p.Arg175His)", "cannot make R175H"),
        ("TP53 c.524del p.Arg175His", "no missense change"),
        ("TP53 p.R175H; c.375+1G>A", "no missense change"),
        ("TP53 c.524G>A (p.Pro72=)", "does not lie in the codon"),
        ("TP53 R248Q NC_000017.11:g.7675088C>T", "lies in codon 175"),
        ("MT-ND1 m.11778G>A", "MT-ND4"),
    ],
)
def test_parts_of_one_name_must_agree(told, text, words):
    result = told(text)
    assert (result.startswith("unsupported"), words in result) == (True, True), result


@pytest.mark.parametrize("assembly", ["GRCh38", ""])
@pytest.mark.parametrize(
    ("mention", "start"),
    [
        (Mention("TP53", "R175H", dna=R175), "ok: P04637 R175H"),
        (Mention("TP53", "R175L", dna=R175), "unsupported"),
        (Mention("TP53", "R248Q", dna=R175), "unsupported"),
        (Mention("TP53", "R176H", dna=R175), "reference_mismatch"),
        (Mention("TP53", "P72=", "NM_000546.6", "synonymous_variant", dna=P72), "unsupported"),
        (Mention("TP53", "", dna=P72), "ok: P04637 P72R"),
        (Mention("TP53", "", terms="missense_variant", dna=P72), "ok: P04637 P72R"),
        (Mention("TP53", "", UNKNOWN, "intron_variant", dna=P72), "ok: P04637 P72R"),
        (Mention("TP53", "R43H", UNKNOWN, "missense_variant", dna=R175), "ok: P04637 R175H"),
        (Mention("OLD1", "R43H", UNKNOWN, "missense_variant", dna=R175), "ok: P04637 R175H"),
        (Mention("WRAP53", "", UNKNOWN, "upstream_gene_variant", dna=P72), "not_missense"),
        (Mention("TP53", "", coding="c.743G>A", dna=R175), "unsupported"),
        (Mention("BRCA1", "", dna=P72), "unsupported"),
    ],
)
def test_a_name_and_its_coordinate(told, mention, start, assembly):
    assert told(mention, assembly=assembly).startswith(start)


def test_a_coordinate_elsewhere_contradicts_only_on_a_known_assembly(told):
    mention = Mention("TP53", "R175H", dna=GenomicChange("17", 624, "G", "A"))
    assert told(mention).startswith("ok")
    assert told(mention, assembly="GRCh38").startswith("unsupported")


def test_missense_on_an_unknown_isoform_is_not_made_harmless(told):
    mention = Mention(
        "TP53", "A9V", UNKNOWN, "missense_variant", dna=R175._replace(position=7675900)
    )
    assert told(mention, assembly="GRCh38").startswith("other_isoform")
