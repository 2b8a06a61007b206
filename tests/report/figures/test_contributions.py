from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.drawing import BENIGN, DELETERIOUS
from deogen.report.figures.contributions import Spread


def bars_of(figure):
    """Each bar's start and end, in the direction that its colour shows."""
    bars = []
    for shape in ElementTree.fromstring(f"<g>{figure.body}</g>").iter("rect"):
        left, width = (float(shape.get(name).rstrip("%")) / 100 for name in ("x", "width"))
        ends = {DELETERIOUS: (left, left + width), BENIGN: (left + width, left)}
        bars += [ends[shape.get("fill")]] if shape.get("fill") in ends else []
    return bars


def test_bars_are_in_proportion_to_the_signed_contributions(example):
    expected = [driver.contribution for driver in example.prediction.drivers]
    lengths = [end - start for start, end in bars_of(example.figures["contributions"])]
    scale = expected[0] / lengths[0]
    assert scale > 0
    assert [length * scale for length in lengths] == pytest.approx(expected, abs=1e-5)


def test_the_decision_path_is_unbroken_and_names_its_ends(example):
    figure, prediction = example.figures["decision_path"], example.prediction
    starts, ends = zip(*bars_of(figure), strict=True)
    assert starts[1:] == pytest.approx(ends[:-1], abs=1e-5)
    assert f"{prediction.baseline:.3f}, to the score, {prediction.score:.3f}" in figure.title


SPREAD = Spread((0, 1, 2, 3), (1, 2, 7), (5, 3, 2))


@given(st.floats(-2, 5) | st.integers(0, 3))
def test_a_value_falls_in_the_bin_that_numpy_counts_it_in(value):
    index = np.histogram(np.clip(value, 0, 3), SPREAD.edges)[0].argmax()
    assert SPREAD.shares_near(value) == (SPREAD.pathogenic[index] / 10, SPREAD.benign[index] / 10)
    assert index / 3 <= SPREAD.share(value) <= (index + 1) / 3
