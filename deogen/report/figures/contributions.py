"""Where a score comes from: each feature's contribution, and its value among training variants."""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from deogen.drawing import (
    BENIGN,
    BENIGN_TINT,
    DELETERIOUS,
    DELETERIOUS_TINT,
    INK,
    MUTED,
    RULE,
    WASH,
    Figure,
    across,
    anchor_at,
    box,
    element,
    hoverable,
    joined,
    level,
    score_text,
    shifted,
    side_colour,
    signed_text,
    steps,
    swatches,
    text,
    upright,
    value_text,
)
from deogen.features.feature import YES_OR_NO, Feature
from deogen.model.model import Model
from deogen.prediction.result import Prediction

_ROW = 50
_MIDDLE = 31  # of the drawing under a row's heading
_SWING = 12  # the height of the tallest bar of training variants
_FOOT = 16
_PUSHES = swatches((BENIGN, "Towards benign"), (DELETERIOUS, "Towards deleterious"))


class Spread(NamedTuple):
    """A feature among the training variants, in equal bins; the outer ones take in the tails."""

    edges: tuple[float, ...]
    pathogenic: tuple[int, ...]
    benign: tuple[int, ...]

    def share(self, value: float) -> float:
        """How far along the bins a value lies, from 0 to 1."""
        return min(1, max(0, (value - self.edges[0]) / (self.edges[-1] - self.edges[0])))

    def shares_near(self, value: float) -> tuple[float, float]:
        """The shares of the pathogenic and of the benign variants that fall in a value's bin."""
        index = bisect_right(self.edges[1:-1], value)
        return (
            self.pathogenic[index] / max(1, sum(self.pathogenic)),
            self.benign[index] / max(1, sum(self.benign)),
        )


class Driver(NamedTuple):
    """A group of features, with the value of the feature that names it."""

    feature: Feature
    contribution: float
    value: float | None
    spread: Spread

    @property
    def shown(self) -> str:
        return shown(self.feature, self.value)

    @property
    def reading(self) -> str:
        return reading(self.feature, self.value)

    @property
    def comparison(self) -> str:
        if self.value is None:
            return "The source has no value here."
        pathogenic, benign = self.spread.shares_near(self.value)
        return f"Like {pathogenic:.1%} of pathogenic and {benign:.1%} of benign training variants."


def shown(feature: Feature, value: float | None) -> str:
    if value is not None and feature.unit == YES_OR_NO:
        return "yes" if value else "no"
    return value_text(value)


def reading(feature: Feature, value: float | None) -> str:
    """The value with its unit."""
    has_unit = value is not None and feature.unit not in ("", YES_OR_NO)
    return shown(feature, value) + f" ({feature.unit})" * has_unit


def drivers_of(model: Model, prediction: Prediction) -> list[Driver]:
    """The greatest contribution first."""
    drivers = [
        Driver(
            group,
            prediction.contributions[group.code],
            prediction.features[group.code],
            Spread(tuple(counts["edges"]), tuple(counts["pathogenic"]), tuple(counts["benign"])),
        )
        for group in model.groups
        for counts in [model.histograms[group.code]]
    ]
    return sorted(drivers, key=lambda driver: -abs(driver.contribution))


def contributions(drivers: Sequence[Driver]) -> Figure:
    """Signed bars from a common zero."""
    reach = 2 * max(0.05, *(abs(driver.contribution) for driver in drivers))
    rows = [_push(driver, 0.5, 0.5 + driver.contribution / reach, 0.5) for driver in drivers]
    foot = [
        text(signed_text(-reach / 2), 0, 10),
        text("0", "50%", 10, "middle"),
        text(signed_text(reach / 2), "100%", 10, "end"),
    ]
    return _stacked("What each feature adds to the score", rows, foot, _PUSHES)


def decision_path(drivers: Sequence[Driver], baseline: float, threshold: float) -> Figure:
    """The same bars laid end to end, from the baseline to the score."""
    totals = list(accumulate((driver.contribution for driver in drivers), initial=baseline))
    low, high = min(0, *totals), max(1, *totals)
    places = [(total - low) / (high - low) for total in totals]
    cut = (threshold - low) / (high - low)
    rows = [
        _push(driver, start, end, cut)
        for driver, start, end in zip(drivers, places, places[1:], strict=False)
    ]
    foot = [text(f"threshold {score_text(threshold)}", across(cut), 10, anchor_at(cut))]
    title = f"From the baseline, {score_text(baseline)}, to the score, {score_text(totals[-1])}"
    return _stacked(title, rows, foot, _PUSHES)


def values(drivers: Sequence[Driver]) -> Figure:
    """Raw values over histograms of pathogenic (upwards) and benign (downwards) variants."""
    key = swatches((DELETERIOUS_TINT, "Pathogenic"), (BENIGN_TINT, "Benign"), (INK, "This variant"))
    return _stacked("Raw values among the training variants", [*map(_value, drivers)], [], key)


def _stacked(title: str, rows: list[Markup], foot: list[Markup], key: Markup) -> Figure:
    body = [shifted(0, index * _ROW, row) for index, row in enumerate([*rows, joined(foot)])]
    return Figure(title, joined(body), len(rows) * _ROW + _FOOT, width=480, key=key)


def _heading(driver: Driver, number: str) -> list[Markup]:
    return [
        text(driver.feature.code, 0, 12, font_weight=600),
        text(driver.feature.name, 28, 12, fill=INK),
        text(number, "100%", 12, "end", fill=INK, font_weight=600),
    ]


def _push(driver: Driver, start: float, end: float, mark: float) -> Markup:
    amount = signed_text(driver.contribution)
    return joined(
        [
            *_heading(driver, amount),
            box(0, 1, _MIDDLE - 7, 14, WASH, rx=2),
            box(start, end, _MIDDLE - 7, 14, side_colour(driver.contribution > 0)),
            upright(mark, _MIDDLE - 10, _MIDDLE + 10, MUTED),
            hoverable(f"{driver.feature.name}: {amount}\n{driver.feature.meaning}", 0, 1, _ROW),
        ]
    )


def _value(driver: Driver) -> Markup:
    parts = [*_heading(driver, driver.shown), _histograms(driver.spread)]
    if driver.value is not None:
        share = driver.spread.share(driver.value)
        parts += [
            upright(share, _MIDDLE - _SWING, _MIDDLE + _SWING, INK, stroke_width=1.5),
            element("circle", cx=across(share), cy=_MIDDLE, r=4, fill=INK, stroke="white"),
        ]
    tip = f"{driver.feature.name}: {driver.reading}\n{driver.comparison}\n{driver.feature.meaning}"
    return joined([*parts, hoverable(tip, 0, 1, _ROW)])


@lru_cache(maxsize=64)
def _histograms(spread: Spread) -> Markup:
    shares = np.array([spread.pathogenic, spread.benign], float)
    shares /= np.maximum(shares.sum(1, keepdims=True), 1e-12)
    # Square roots, so that one common value does not flatten all the others.
    pathogenic, benign = np.sqrt(shares / max(shares.max(), 1e-12))
    return joined(
        [
            level(_MIDDLE, RULE),
            steps(pathogenic, 0, DELETERIOUS_TINT, y=_MIDDLE - _SWING, height=_SWING),
            steps(1 - benign, 1, BENIGN_TINT, y=_MIDDLE, height=_SWING),
        ]
    )
