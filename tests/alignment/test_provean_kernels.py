import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from hypothesis import example, given
from hypothesis import strategies as st

from deogen.alignment.provean_kernels import DeltaScorer
from deogen.variants.chemistry import BLOSUM62
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS, encode

ALIGNER = PairwiseAligner(
    substitution_matrix=substitution_matrices.load("BLOSUM62"),
    open_gap_score=-10,
    extend_gap_score=-1,
    end_gap_score=0,
)


def deltas(query, subject):
    scorer = DeltaScorer(encode(query), len(subject))
    return scorer.total([(encode(subject), np.ones(len(query), int))]).T


def realigned(query, subject, positions):
    mutants = [[query[:i] + new + query[i + 1 :] for new in AMINO_ACIDS] for i in positions]
    scores = [[ALIGNER.score(mutant, subject) for mutant in row] for row in mutants]
    return np.array(scores) - ALIGNER.score(query, subject)


@st.composite
def relatives(draw):
    """Two sequences built from the same few pieces, so with repeats, indels and overhangs."""
    letters = draw(st.sampled_from([AMINO_ACIDS + "X", "WDC", "AS"]))
    pieces = draw(st.lists(st.text(letters, min_size=1, max_size=25), min_size=1, max_size=6))
    sequence = st.lists(st.sampled_from(pieces), min_size=1, max_size=7).map("".join)
    return draw(sequence), draw(sequence)


@given(relatives())
@example(("W", "D"))
@example(("W" * 14, "W" * 16))
@example(("D" * 15, "W" * 33))
def test_every_delta_equals_realigning_the_mutant(pair):
    query, subject = pair
    np.testing.assert_array_equal(deltas(*pair), realigned(query, subject, range(len(query))))


@pytest.mark.parametrize(
    "accessions",
    [("P01112", "P62826"), ("P0DP23", "P02585"), ("P69905", "P36897"), ("P0CG47", "P62979")],
    ids=["distant", "repeats", "unrelated", "tandem"],
)
def test_real_pairs_in_both_directions(accessions):
    sequences = [human_proteome()[accession].sequence for accession in accessions]
    for query, subject in (sequences, sequences[::-1]):
        positions = [*range(0, len(query), 23), len(query) - 1]
        expected = realigned(query, subject, positions)
        np.testing.assert_array_equal(deltas(query, subject)[positions], expected)


def test_scores_past_sixteen_bits_do_not_overflow():
    query = human_proteome()["Q8WZ42"].sequence[:9000]
    codes = encode(query)
    expected = BLOSUM62[codes, :20] - BLOSUM62[codes, codes][:, None]
    np.testing.assert_array_equal(deltas(query, query), expected)
