import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import kendalltau, spearmanr

from deogen.benchmark.measures import Correlation

# Few distinct values make ties common.
VALUES = st.integers(-3, 3).map(float) | st.floats(-1e6, 1e6)
PAIRS = st.lists(st.tuples(VALUES, VALUES), min_size=3, max_size=60).map(np.array)


@given(PAIRS)
def test_correlations_agree_with_scipy_and_flip_with_the_assay(pairs):
    scores, truth = pairs.T
    assume(np.ptp(scores) and np.ptp(truth))
    measure = Correlation()
    for ours, theirs in ((measure.first, spearmanr), (measure.second, kendalltau)):
        assert ours(scores, truth) == pytest.approx(theirs(scores, truth).statistic, abs=1e-12)
        assert ours(scores, -truth) == pytest.approx(-ours(scores, truth), abs=1e-12)
