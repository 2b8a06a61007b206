from xml.etree import ElementTree

import pytest

from deogen.report.figures.palette import BENIGN, DELETERIOUS


def bars_of(figure):
    """Each bar's start and end, in the direction that its colour shows."""
    bars = []
    for shape in ElementTree.fromstring(f"<g>{figure.body}</g>").iter("rect"):
        left, width = (float(shape.get(name).rstrip("%")) / 100 for name in ("x", "width"))
        ends = {DELETERIOUS: (left, left + width), BENIGN: (left + width, left)}
        bars += [ends[shape.get("fill")]] if shape.get("fill") in ends else []
    return bars


def test_bars_are_in_proportion_to_the_signed_contributions(example):
    expected = sorted(example.prediction.contributions.values(), key=abs, reverse=True)
    lengths = [end - start for start, end in bars_of(example.figures["contributions"])]
    scale = expected[0] / lengths[0]
    assert scale > 0
    assert [length * scale for length in lengths] == pytest.approx(expected, abs=1e-5)


def test_the_decision_path_is_unbroken_and_names_its_ends(example):
    figure, prediction = example.figures["decision_path"], example.prediction
    starts, ends = zip(*bars_of(figure), strict=True)
    assert starts[1:] == pytest.approx(ends[:-1], abs=1e-5)
    assert f"{prediction.baseline:.3f}, to the score, {prediction.score:.3f}" in figure.title
