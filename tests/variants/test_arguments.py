import pytest

from deogen.errors import UsageError
from deogen.variants.arguments import variants_in


@pytest.mark.parametrize(
    ("words", "variants"),
    [
        ("TP53 R175H R248Q", [("TP53", "R175H"), ("TP53", "R248Q")]),
        ("TP53 R175H BRCA1 C61G", [("TP53", "R175H"), ("BRCA1", "C61G")]),
        ("TP53:R175H R248Q BRCA1:C61G", ["TP53:R175H", ("TP53", "R248Q"), "BRCA1:C61G"]),
        ("C1R S152L", [("C1R", "S152L")]),
        ("YAP1 D170N:I193K", [("YAP1", "D170N:I193K")]),
        ("NOSUCHGENE R175H", [("NOSUCHGENE", "R175H")]),
        ("TP53 nonsense R175H", [("TP53", "nonsense"), ("TP53", "R175H")]),
        ("TP53 R175H BRAC1 R248Q", [("TP53", "R175H"), ("BRAC1", "R248Q")]),
        ("TP53 R175H DDX3X R326H", [("TP53", "R175H"), ("DDX3X", "R326H")]),
        ("TP53 R175H A2M I1000V", [("TP53", "R175H"), ("A2M", "I1000V")]),
        ("CALM1 A2L A2M A2N", [("CALM1", "A2L"), ("CALM1", "A2M"), ("CALM1", "A2N")]),
        ("TP53, R175H, R248Q", [("TP53", "R175H"), ("TP53", "R248Q")]),
        ("TP53 NM_000546.6 c.524G>A p.R175H", [("TP53(NM_000546.6)", "c.524G>A p.R175H")]),
        ("P04637 175 R H", [("P04637", "175 R H")]),
        ("chr17 7675088 C T 17:7675088 C>T", ["chr17 7675088 C T", "17:7675088 C>T"]),
        ("TP53 R175H 12:25245350:C:A rs334", [("TP53", "R175H"), "12:25245350:C:A", "rs334"]),
        ("TP53 c.524G>A (p.Arg175His) Pathogenic", [("TP53", "c.524G>A (p.Arg175His) Pathogenic")]),
        ("TP53 c.743G>A (R175H)", [("TP53", "c.743G>A (R175H)")]),
        ("BRAF (V600E)", [("BRAF", "(V600E)")]),
        ("TP53 R175H (c.524G>A) het", [("TP53", "R175H (c.524G>A) het")]),
        ("7:140453136:A:T (hg19)", ["7:140453136:A:T (hg19)"]),
        ("17:7675088:C:T", ["17:7675088:C:T"]),
    ],
)
def test_changes_go_with_the_protein_before_them(words, variants):
    assert variants_in(words.split()) == variants


@pytest.mark.parametrize("words", ["TP53", "TP53 BRCA1 C61G", "TP53 R175H BRCA1"])
def test_a_protein_without_a_change_is_bad_usage(words):
    with pytest.raises(UsageError, match="Give a change after"):
        variants_in(words.split())


def test_an_id_with_a_colon_is_one_name():
    assert variants_in(["HGNC:11772", "N45S"]) == [("HGNC:11772", "N45S")]
