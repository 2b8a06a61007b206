import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.alignment.alignment import Alignment
from deogen.alignment.profiles import tree_of
from deogen.variants.residues import AMINO_ACIDS, decode, encode
from tests.examples import RAS, aligned


def test_coverage_and_identity_ignore_gaps_and_unknown_residues():
    alignment = aligned("ACDEF", "ACW-?")
    assert (alignment.coverage[0], alignment.identity[0]) == (3 / 5, 2 / 3)


def test_merging_drops_copies_and_the_query_and_puts_the_best_first():
    parts = [aligned("ACDEF", "AWWEF", "ACDEF"), aligned("ACDEF", "ACDEY", "AWWEF")]
    merged = Alignment.merged(encode("ACDEF"), parts)
    assert list(map(decode, merged.rows)) == ["ACDEY", "AWWEF"]


@given(st.lists(st.text(AMINO_ACIDS + "X-", min_size=4, max_size=4), max_size=5))
def test_an_alignment_survives_being_saved(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("saved") / "one.npz"
    aligned("ACDE", *rows).save(path)
    loaded = Alignment.load(path)
    assert list(map(decode, loaded.rows)) == rows
    assert list(map(decode, loaded.sequences)) == [row.replace("-", "") for row in rows]


def test_near_copies_share_their_weight_and_hang_together():
    distant = "".join("W" if index % 2 else letter for index, letter in enumerate(RAS))
    tree = tree_of(aligned(RAS, distant, "A" + distant[1:]))
    assert tree.parent.tolist() == [0, 0, 1]
    assert tree.weight == pytest.approx([1, 0.5, 0.5], abs=0.02)
