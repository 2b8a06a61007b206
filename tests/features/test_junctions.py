import pytest

from deogen.features.atlas import shipped_atlas
from deogen.features.registry import FEATURES
from deogen.features.sites import Sites
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants


@pytest.mark.parametrize(
    ("accession", "change", "grade"),
    [
        ("P38398", ("R", 1495, "M"), 3),  # BRCA1 c.4484G>T, the last base of an exon
        ("P38398", ("R", 71, "K"), 3),  # c.212G>A, likewise
        ("P38398", ("R", 71, "G"), 1),  # c.211A>G, the base before
        ("P04637", ("Y", 126, "D"), 2),  # TP53 c.376T>G, the first base of exon 5
        ("P04637", ("Y", 126, "C"), 0),  # c.377A>G
        ("P04637", ("R", 175, "H"), 0),
    ],
)
def test_changes_at_known_junctions(accession, change, grade):
    variants = Variants.of([(human_proteome().index_of[accession], change)])
    assert FEATURES["SP"].compute(Sites(variants, shipped_atlas(), "ensembl")) == [grade]
