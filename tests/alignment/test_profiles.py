import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.alignment.profiles import conservation_index, log_odds_ratio, profile_tracks
from deogen.features.homologs import alignment_tracks
from deogen.variants.residues import AMINO_ACIDS
from tests.examples import RAS, aligned

QUERY = "ACDEFGHIKL"
ROWS = st.lists(
    st.tuples(*(st.sampled_from([letter, letter, "W", "Y", "-", "?"]) for letter in QUERY)),
    max_size=8,
).map(lambda rows: ["".join(row) for row in rows])


def passing(rows, floor):
    def passes(row):
        pairs = [(a, b) for a, b in zip(row, QUERY, strict=True) if a in AMINO_ACIDS]
        same = sum(a == b for a, b in pairs)
        return len(pairs) / len(QUERY) >= floor and same / len(pairs) >= floor

    return [QUERY, *filter(passes, rows)]


def frequencies(letters, pseudocount=0):
    counts = Counter(letter for letter in letters if letter in AMINO_ACIDS)
    return [(counts[a] + pseudocount) / (counts.total() + 20 * pseudocount) for a in AMINO_ACIDS]


@given(ROWS)
def test_conservation_index_is_its_formula(rows):
    kept = passing(rows, 0.1)
    overall = frequencies("".join(kept))
    expected = [math.dist(frequencies(column), overall) for column in zip(*kept, strict=True)]
    assert conservation_index(aligned(QUERY, *rows)) == pytest.approx(expected)


@given(ROWS)
def test_log_odds_ratio_is_its_formula(rows):
    found = log_odds_ratio(aligned(QUERY, *rows))
    for position, column in enumerate(zip(*passing(rows, 0.3), strict=True)):
        logits = np.array([math.log(f / (1 - f)) for f in frequencies(column, 1)])
        assert found[position] == pytest.approx(logits[AMINO_ACIDS.index(column[0])] - logits)


@given(ROWS, st.sampled_from([QUERY, "ACDUFGHIKL"]))
def test_every_track_is_finite_whatever_the_alignment(rows, query):
    for track in alignment_tracks(aligned(query, *rows)).values():
        assert track.shape in [(10,), (10, 20)]
        assert np.isfinite(track).all()


def test_the_carrier_is_the_closest_homolog_with_the_residue():
    near, far = RAS[:50] + "W" + RAS[51:], "C" * 50 + "W" + RAS[51:]
    tracks = profile_tracks(aligned(RAS, far, near))
    carrier = dict(zip(AMINO_ACIDS, tracks["carrier"][50], strict=True))
    assert (carrier["W"], carrier["Y"], carrier[RAS[50]]) == (188 / 191, 0, 0)
    assert tracks["nearest_change"][[10, 50, 100]] == pytest.approx([138 / 191, 188 / 191, 0])


def test_a_change_that_a_clade_inherits_counts_once():
    clade = ["W" * 30 + RAS[30:index] + "W" + RAS[index + 1 :] for index in range(100, 110)]
    rate = profile_tracks(aligned(RAS, *clade))["rate"]
    assert rate[10] == rate[105] > rate[150]
