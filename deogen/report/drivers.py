"""Each feature's part in one prediction."""

from bisect import bisect_right
from typing import NamedTuple

from deogen.features.feature import YES_OR_NO, Feature
from deogen.model.model import Model
from deogen.prediction.result import Prediction
from deogen.report.numbers import value_text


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
