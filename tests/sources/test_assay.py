import numpy as np

from deogen.sources.assay import UNMAPPED, canonical_positions, protein_like
from deogen.variants.proteome import human_proteome

HRAS, KRAS, TP53 = (human_proteome()[accession] for accession in ("P01112", "P01116", "P04637"))


def test_a_tagged_domain_maps_without_its_tags():
    positions = canonical_positions("GWHM" + TP53.sequence[100:160] + "WWHHHH", TP53.sequence)
    assert positions.tolist() == [UNMAPPED] * 4 + list(range(101, 161)) + [UNMAPPED] * 6


def test_only_the_residues_that_differ_are_left_out():
    target = list(TP53.sequence)
    for position in (4, 72, 75, 390):
        target[position - 1] = "W"
    positions = canonical_positions("".join(target), TP53.sequence)
    assert (np.flatnonzero(positions == UNMAPPED) + 1).tolist() == [4, 72, 75, 390]
    assert (positions[positions != UNMAPPED] == np.flatnonzero(positions) + 1).all()


def test_positions_after_a_deletion_are_shifted():
    positions = canonical_positions(TP53.sequence[:100] + TP53.sequence[130:], TP53.sequence)
    assert positions[50] == 51
    assert positions[200] == 231


def test_another_protein_is_refused():
    assert canonical_positions(TP53.sequence, HRAS.sequence) is None
    diverged = "".join("W" if index % 5 == 0 else a for index, a in enumerate(TP53.sequence))
    assert canonical_positions(TP53.sequence[:25] + diverged[25:], TP53.sequence) is None


def test_a_protein_is_found_by_sequence_only_if_it_is_the_only_one():
    assert protein_like(KRAS.sequence) == KRAS
    assert protein_like(KRAS.sequence[:80]) is None  # the same in HRAS and NRAS
    assert protein_like("WCWHWCMWCWHMMWCW") is None
