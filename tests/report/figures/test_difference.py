from itertools import permutations

import pytest
from Bio.Align import substitution_matrices
from Bio.SeqUtils.ProtParamData import kd

from deogen.report.figures.difference import differences, overall_difference
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.substitution import Substitution


def test_every_pair_agrees_with_biopythons_scales():
    blosum = substitution_matrices.load("BLOSUM62")
    for before, after in permutations(AMINO_ACIDS, 2):
        shares = {part.name: part.share for part in differences(Substitution(before, 2, after))}
        assert shares["BLOSUM62"] == (4 - blosum[before][after]) / 8
        assert shares["Hydrophobicity"] == pytest.approx(abs(kd[before] - kd[after]) / 9, abs=1e-6)
        assert all(0 <= share <= 1 for share in shares.values())


@pytest.mark.parametrize(("pair", "name"), [("GW", "Size"), ("DK", "Charge")])
def test_the_furthest_pair_differs_wholly(pair, name):
    parts = differences(Substitution(pair[0], 2, pair[1]))
    assert {part.name: part.share for part in parts}[name] == 1


def test_the_papers_example_is_a_small_difference():
    assert overall_difference(Substitution("N", 45, "S")) < 0.25
    assert overall_difference(Substitution("D", 45, "L")) > 0.5
