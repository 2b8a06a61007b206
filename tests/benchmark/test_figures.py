from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from deogen.benchmark import figures


def elements(figure, tag):
    return list(ElementTree.fromstring(figure.svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))


def share(text):
    return float(text.removesuffix("%")) / 100


@pytest.mark.parametrize("unit", [1e-6, 1, 5000])
def test_a_dot_lies_where_the_axes_say(unit):
    figure = figures.scatter([0, 2, 10], np.array([-4, 6, 1]) * unit, "t", "x", "y")
    ticks = {t.text: t for t in elements(figure, "text") if t.get("text-anchor") == "middle"}
    dots = elements(figure, "circle")
    for dot, value in zip(dots, ("0", "2", "10"), strict=True):
        assert share(dot.get("cx")) == pytest.approx(share(ticks[value].get("x")), abs=0.005)
    low, high, middle = (float(dot.get("cy")) for dot in dots)
    assert high < low
    assert middle == pytest.approx((low + high) / 2, abs=2)
    assert "n = 3, Spearman 0.5" in figure.svg


def test_heat_maps_put_each_substitution_in_its_cell(monkeypatch):
    drawn = []
    monkeypatch.setattr(figures, "picture", lambda p, colours, **_: drawn.append(colours[p]) or "")
    rows = pd.DataFrame(
        {
            "mutant": ["A9G", "A9R", "G100A"],
            "measured_percentile": [0, 100, 100],
            "predicted_percentile": [100, 100, 0],
        }
    )
    figures.heat_maps(rows, "t")
    colours = figures.BENIGN, figures.DELETERIOUS, figures.WILD_TYPE, figures.UNSCORED
    mild, severe, wild, absent = map(figures.channels, colours)
    measured, predicted = (pixels[[0, 1, 19]].tolist() for pixels in drawn)  # G, A and R
    assert measured == [[mild, wild], [wild, severe], [severe, absent]]
    assert predicted == [[severe, wild], [wild, mild], [severe, absent]]
