from itertools import combinations

import pytest
from Bio.Data.IUPACData import atom_weights, protein_weights

from deogen.report.figures.structures import molecule, structures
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
