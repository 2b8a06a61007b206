"""Where a score comes from: each feature's contribution, and its value among training variants."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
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
    NOTHING,
    RULE,
    WASH,
    Figure,
    across,
    box,
    element,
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
)
from deogen.model.model import Model
from deogen.prediction.explanation import Driver

HEIGHT = 24  # of one driver's bar or histograms
PUSHES = swatches((BENIGN, "Towards benign"), (DELETERIOUS, "Towards deleterious"))
CLASSES = swatches((DELETERIOUS_TINT, "Pathogenic"), (BENIGN_TINT, "Benign"), (INK, "This variant"))
_SWING = HEIGHT // 2
_ROW = 46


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


def spread_of(model: Model, driver: Driver) -> Spread | None:
    """That of the input which drove the bar. An older model has only some."""
    histogram = model.histograms.get(driver.input)
    if histogram is None:
        return None
    return Spread(
        tuple(histogram["edges"]), tuple(histogram["pathogenic"]), tuple(histogram["benign"])
    )


def comparison(driver: Driver, spread: Spread | None) -> str:
    if driver.value is None or spread is None:
        return ""
    pathogenic, benign = spread.shares_near(driver.value)
    return f"Like {pathogenic:.1%} of pathogenic and {benign:.1%} of benign training variants."


def bars(drivers: Sequence[Driver]) -> list[Markup]:
    """A signed bar for each, from a common zero."""
    reach = _reach(drivers)
    return [_bar(driver, 0.5, 0.5 + driver.contribution / (2 * reach), 0.5) for driver in drivers]


def running_bars(drivers: Sequence[Driver], baseline: float, threshold: float) -> list[Markup]:
    """The same bars laid end to end, from the baseline to the score, with the threshold marked."""
    totals = list(accumulate((driver.contribution for driver in drivers), initial=baseline))
    low, high = min(0, *totals), max(1, *totals)
    *places, cut = [(total - low) / (high - low) for total in (*totals, threshold)]
    return [
        _bar(driver, *ends, cut) for driver, ends in zip(drivers, pairwise(places), strict=True)
    ]


def among_training(driver: Driver, spread: Spread | None) -> Markup:
    """A value over histograms of pathogenic (upwards) and benign (downwards) variants."""
    if spread is None:
        return NOTHING
    if driver.value is None:
        return _histograms(spread)
    share = spread.share(driver.value)
    dot = element("circle", cx=across(share), cy=_SWING, r=4, fill=INK, stroke="white")
    return _histograms(spread) + upright(share, 0, HEIGHT, INK, stroke_width=1.5) + dot


def contributions(drivers: Sequence[Driver]) -> Figure:
    ends = f"The bars reach from {signed_text(-_reach(drivers))} to {signed_text(_reach(drivers))}."
    return _stacked(
        "What each feature adds to the score", drivers, bars(drivers), _amount, PUSHES, ends
    )


def decision_path(drivers: Sequence[Driver], baseline: float, threshold: float) -> Figure:
    score = baseline + sum(driver.contribution for driver in drivers)
    title = f"From the baseline, {score_text(baseline)}, to the score, {score_text(score)}"
    foot = f"The line is the threshold, {score_text(threshold)}."
    return _stacked(
        title, drivers, running_bars(drivers, baseline, threshold), _amount, PUSHES, foot
    )


def values(model: Model, drivers: Sequence[Driver]) -> Figure:
    drawings = [among_training(driver, spread_of(model, driver)) for driver in drivers]
    title, foot = "Values among the training variants", "Values rise to the right."
    return _stacked(
        title, drivers, drawings, lambda one: (one.input_name, one.shown), CLASSES, foot
    )


def _reach(drivers: Sequence[Driver]) -> float:
    return max(0.05, *(abs(driver.contribution) for driver in drivers))


def _amount(driver: Driver) -> tuple[str, str]:
    return driver.name, signed_text(driver.contribution)


def _stacked(
    title: str,
    drivers: Sequence[Driver],
    drawings: list[Markup],
    labels: Callable[[Driver], tuple[str, str]],
    key: Markup,
    foot: str,
) -> Figure:
    """The change's rows, then the gene's, each under a name and a number."""
    parts, y = [], 0
    for about, rows in groupby(zip(drivers, drawings, strict=True), lambda row: row[0].about):
        parts.append(text(f"The {about}", 0, y + 16, fill=INK, font_size=13, font_weight=600))
        y += 26
        for driver, drawing in rows:
            name, number = labels(driver)
            heading = text(name, 0, 12) + text(number, "100%", 12, "end", fill=INK, font_weight=600)
            parts.append(shifted(0, y, heading, shifted(0, 17, drawing)))
            y += _ROW
    return Figure(title, joined([*parts, text(foot, 0, y + 12)]), y + 16, width=480, key=key)


def _bar(driver: Driver, start: float, end: float, mark: float) -> Markup:
    return joined(
        [
            box(0, 1, 5, HEIGHT - 10, WASH, rx=2),
            box(start, end, 5, HEIGHT - 10, side_colour(driver.contribution > 0)),
            upright(mark, 2, HEIGHT - 2, MUTED),
        ]
    )


@lru_cache(maxsize=256)
def _histograms(spread: Spread) -> Markup:
    shares = np.array([spread.pathogenic, spread.benign], float)
    shares /= np.maximum(shares.sum(1, keepdims=True), 1e-12)
    # Square roots, so that one common value does not flatten all the others.
    pathogenic, benign = np.sqrt(shares / max(shares.max(), 1e-12))
    return joined(
        [
            level(_SWING, RULE),
            steps(pathogenic, 0, DELETERIOUS_TINT, y=0, height=_SWING),
            steps(1 - benign, 1, BENIGN_TINT, y=_SWING, height=_SWING),
        ]
    )
