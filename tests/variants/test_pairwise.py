import random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from deogen.variants.pairwise import identical_stretches, map_positions
from deogen.variants.residues import AMINO_ACIDS


def letters(count, seed):
    return "".join(random.Random(seed).choices(AMINO_ACIDS, k=count))


@given(st.integers(), st.lists(st.sampled_from("both both canonical isoform".split()), max_size=8))  # noqa: SIM905
def test_spliced_isoforms_map_only_onto_the_residue_they_came_from(seed, exons):
    canonical, isoform, origin = "", "", []
    for number, owner in enumerate(["both", *exons, "both"]):
        exon = letters(30 + number, f"{seed} {number}")
        if owner != "canonical":
            isoform += exon
            origin += [len(canonical) + i if owner == "both" else -1 for i in range(len(exon))]
        if owner != "isoform":
            canonical += exon
    mapped, origin = map_positions(isoform, canonical), np.array(origin)
    assert (mapped == origin)[mapped >= 0].all()
    assert (mapped >= 0).sum() >= 0.8 * (origin >= 0).sum()


def test_a_repeat_whose_copies_cannot_be_told_apart_is_left_out():
    head, unit, tail = letters(40, 1), letters(25, 2), letters(40, 3)
    mapped = map_positions(head + unit * 2 + tail, head + unit * 3 + tail)
    assert (mapped[40:90] == -1).all()
    assert (mapped[10], mapped[100]) == (10, 125)


def test_a_single_differing_residue_costs_only_itself():
    canonical = letters(50, 1) + "A" + letters(50, 2)
    mapped = map_positions(canonical[:50] + "W" + canonical[51:], canonical)
    assert np.flatnonzero(mapped != np.arange(101)).tolist() == [50]


def test_stretches_out_of_order_and_unrelated_sequences_are_not_paired():
    long, short = letters(90, 1), letters(30, 2)
    assert (map_positions(short + long, long + short)[:30] == -1).all()
    assert identical_stretches(long, letters(90, 3)) == ()
