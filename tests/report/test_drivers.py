import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from deogen.report.drivers import Spread

SPREAD = Spread((0, 1, 2, 3), (1, 2, 7), (5, 3, 2))


@given(st.floats(-2, 5) | st.integers(0, 3))
def test_a_value_falls_in_the_bin_that_numpy_counts_it_in(value):
    index = np.histogram(np.clip(value, 0, 3), SPREAD.edges)[0].argmax()
    assert SPREAD.shares_near(value) == (SPREAD.pathogenic[index] / 10, SPREAD.benign[index] / 10)
    assert index / 3 <= SPREAD.share(value) <= (index + 1) / 3
