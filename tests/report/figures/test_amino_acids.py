from itertools import combinations, permutations

import pytest
from Bio.Align import substitution_matrices
from Bio.Data.IUPACData import atom_weights, protein_weights
from Bio.SeqUtils.ProtParamData import kd

from deogen.report.figures.amino_acids import differences, molecule, overall_difference, structures
from deogen.variants.residues import AMINO_ACIDS
from deogen.variants.substitution import Substitution


@pytest.mark.parametrize("residue", AMINO_ACIDS)
def test_the_drawn_molecule_has_biopythons_weight(residue):
    hydrogens = molecule(residue).hydrogens
    weight = sum(atom_weights[atom[0]] + n * atom_weights["H"] for atom, n in hydrogens.items())
    assert weight == pytest.approx(protein_weights[residue], abs=0.02)


@pytest.mark.parametrize("residue", AMINO_ACIDS)
def test_rings_close_and_no_atoms_collide(residue):
    places, bonds, _ = molecule(residue)
    length = abs(places["N"] - places["CA"])
    bonded = {frozenset(bond[:2]) for bond in bonds}
    for first, second in combinations(places, 2):
        distance = abs(places[first] - places[second]) / length
        assert distance == pytest.approx(1) if {first, second} in bonded else distance > 1.3


def test_the_figure_names_both_residues_in_order():
    figure = structures(Substitution("W", 3, "D"))
    assert figure.title == "Tryptophan to aspartic acid"
    assert figure.body.index("Trp, W") < figure.body.index("Asp, D")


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
