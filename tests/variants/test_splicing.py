from itertools import accumulate

import numpy as np
import pytest

import deogen
from deogen.variants.identifiers import find_protein
from deogen.variants.splicing import JUNCTION_NOTE, near_junction
from deogen.variants.substitution import Variants


@pytest.mark.parametrize(
    "text",
    ["BRCA2 R2336H", "BRCA2 c.7007G>A p.Arg2336His", "BRCA2 R2336H NC_000013.11:g.32346896G>A"],
)
def test_the_last_base_of_an_exon_gets_a_note_and_no_bp4(text):
    result, (row,) = deogen.predict(text), deogen.predict_many([text]).itertuples()
    for one in (result, row):
        assert (JUNCTION_NOTE in one.note, one.evidence_points >= 0) == (True, True)


def test_a_scan_withholds_the_same():
    scan = deogen.scan("TP53").query("status == 'ok'")
    noted = scan[scan.note.fillna("").str.contains("exon junction")]
    assert noted.evidence_points.min() == 0 > scan.evidence_points.min()
    alone = deogen.predict_many(list(noted.input))
    assert (list(alone.evidence), list(alone.note)) == (list(noted.evidence), list(noted.note))


def test_the_residues_are_those_with_one_of_three_bases_beside_a_junction(tp53):
    _, places, _ = tp53
    lengths = np.diff(np.flatnonzero(np.diff(places, prepend=0) != -1))
    bases = [start + step for start in accumulate(lengths) for step in range(-3, 3)]
    variants = Variants.all_of(find_protein("TP53"))
    assert set(variants.position[near_junction(variants)]) == {base // 3 + 1 for base in bases}
