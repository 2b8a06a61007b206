import numpy as np
import pytest

from deogen.model.resampling import MOST_LOTS, Resamples


@pytest.mark.parametrize("units", [200, 3 * MOST_LOTS])
def test_spread_is_that_of_independent_units_not_rows(units):
    pathogenic = (np.arange(units) % 2 == 0).repeat(4)
    resamples = Resamples(np.arange(units).repeat(4), 1000, seed=0)
    counts = resamples.class_counts(np.zeros(4 * units, int), 1, pathogenic)[..., 0]
    assert (counts[1] / counts.sum(axis=0)).std() == pytest.approx(0.5 / units**0.5, rel=0.1)
    assert np.array_equal(counts[1], resamples.weights(pathogenic).sum(axis=1))
