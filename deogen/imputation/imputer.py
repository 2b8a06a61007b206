"""The process fitted to one scan: estimates on the scan's scale, and what to measure next."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from deogen.imputation.process import (
    NOISE,
    Array,
    Estimate,
    Kernel,
    Posterior,
    diagonals,
    fit_settings,
)
from deogen.variants.residues import UNKNOWN

LEVEL = 0.9  # of the intervals on which the uncertainty is calibrated
HALF_WIDTH = float(ndtri((1 + LEVEL) / 2))  # in standard deviations
USUAL_NOISE = 0.1  # as a share of the scan's variance, where it gives no errors
_QUANTILES = ndtri((np.arange(25) + 0.5) / 25)
_POSITIONS_AT_ONCE = 1000
_ROUNDS_OF_CHOICE = 10


@dataclass(frozen=True)
class Measurements:
    """Distinct substitutions of one protein."""

    index: NDArray[np.intp]  # of the residue, from 0
    mutant: NDArray[np.uint8]
    value: Array
    error: Array | None = None  # the value's standard error

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return type(self)(*(None if c is None else c[rows] for c in vars(self).values()))  # type: ignore[arg-type]


def tamed(values: Array) -> Array:
    """With wild outliers, such as -999 for a gap, pulled in: they would drag other estimates."""
    tail = 1 + len(values) // 100
    low, high = np.sort(values)[[tail, -tail - 1]]
    return values.clip(2 * low - high, 2 * high - low) if high > low else values


class Scale:
    """A rising map from a scan's values to the process's, half by rank and half by size.

    Ranks keep long tails from ruling the fit. Sizes keep the noise within a narrow
    peak from being stretched.
    """

    def __init__(self, values: Array) -> None:
        values = tamed(values)
        self._values, counts = np.unique(values, return_counts=True)
        rank = (np.cumsum(counts) - counts / 2) / len(values)
        spread = np.clip(values, *np.quantile(values, [0.02, 0.98])).std() or values.std() or 1
        mixed = rank * 12**0.5 + 2 * np.arcsinh((self._values - np.median(values)) / (2 * spread))
        rows = mixed.repeat(counts)
        self._mapped = (mixed - rows.mean()) / (rows.std() or 1)

    def forward(self, values: Array) -> Array:
        return np.interp(values, self._values, self._mapped)

    def variance(self, values: Array, error: Array) -> Array:
        """Of measurements with these standard errors. The range of the scan must not cap it."""
        bounds = self._values[[0, -1]]
        ends = np.clip(values.clip(*bounds) + np.stack([-error, error]), *bounds)
        slope = np.diff(self.forward(ends), axis=0)[0] / np.diff(ends, axis=0)[0].clip(1e-300)
        return (slope * error) ** 2

    def back(self, estimate: Estimate) -> Estimate:
        """The mean and deviation, on the scan's scale, of normal distributions on the process's."""
        points = estimate.mean[..., None] + estimate.sd[..., None] * _QUANTILES
        values = np.interp(points, self._mapped, self._values)
        # No estimate is certain, even one far beyond an end of the scan's range.
        floor = 0.02 * np.diff(np.interp([-1, 1], self._mapped, self._values))
        return Estimate(values.mean(-1), np.hypot(values.std(-1), floor))


class Imputer:
    """Fits the kernel's settings to the measurements, and is then conditioned on them."""

    def __init__(self, kernel: Kernel, rows: Measurements) -> None:
        self._kernel, self._scale = kernel, Scale(rows.value)
        self._seen, place = np.unique(rows.index, return_inverse=True)
        errors = self._errors(rows)
        self._values, self._own_errors, self._measured = (
            np.full((len(self._seen), UNKNOWN), fill)
            for fill in (np.nan, np.median(errors), np.nan)
        )
        self._values[place, rows.mutant] = self._scale.forward(rows.value)
        self._own_errors[place, rows.mutant] = errors
        self._measured[place, rows.mutant] = rows.value

        seen = kernel.at(self._seen)
        self.settings = fit_settings(seen, self._values, self._own_errors)
        self._posterior = Posterior(seen, self.settings, self._values, self._own_errors)
        self._usual_error = float(np.median(errors))
        self._noise = self.settings[NOISE] * self._usual_error

    def _errors(self, rows: Measurements) -> Array:
        """Each row's variance on the process's scale, before the setting `noise` scales it."""
        if rows.error is None:
            return np.full(len(rows), USUAL_NOISE)
        return self._scale.variance(rows.value, rows.error).clip(1e-4, 1e4)

    def estimate(self) -> Estimate:
        """Grids of each substitution's value, and of a new measurement's deviation from it."""
        mean, variance = np.empty((2, *self._kernel.channels.shape[:2]))
        everywhere = np.arange(len(mean))
        for at, means, blocks in _beliefs(self._kernel, self._posterior, self._seen, everywhere):
            mean[at], variance[at] = means, diagonals(blocks)
        # What is peculiar to a measured variant may be noise that its error does not own up to.
        variance[self._seen] += self.settings["variant"] * self._posterior.measured
        value, sd = self._scale.back(Estimate(mean, np.sqrt(variance + self._noise)))
        seen = np.isin(everywhere, self._seen)
        sd[seen] *= self._correction(self._posterior.without_row(), mean[seen])
        sd[~seen] *= self._correction(self._posterior.without_position(), mean[~seen])
        return Estimate(value, sd)

    def _correction(self, left_out: Estimate, mean: Array) -> Array:
        """The factor under which intervals cover their share of the measurements when left out.

        Scans are seldom as noisy at one end as at the other, so it may vary with the estimate.
        """
        measured = self._posterior.measured
        variance = left_out.sd**2 - self._posterior.noise[measured] + self._noise
        value, sd = self._scale.back(Estimate(left_out.mean, np.sqrt(variance)))
        misses = abs(self._measured[measured] - value) / sd.clip(1e-300)
        count = max(1, min(len(misses) // 150, len(self._seen) // 20, 5))
        bands = np.array_split(left_out.mean.argsort(), count)
        centres = [np.median(left_out.mean[band]) for band in bands]
        widths = [np.quantile(misses[band], LEVEL, method="weibull") for band in bands]
        return np.interp(mean, centres, widths) / HALF_WIDTH

    def most_telling(self, candidates: NDArray[np.bool_], count: int) -> tuple[np.ndarray, ...]:
        """The (indexes, mutants) of the candidate cells that are best measured next, in order.

        Each is the one that would remove most variance from the candidates at its position. What a
        measurement teaches does not depend on its value, so each batch is taken as measured, and
        the next one then avoids the positions that are near or like it.
        """
        open_cells, chosen = candidates.copy(), list[tuple[int, int]]()
        values = np.full(candidates.shape, np.nan)
        errors = np.full(candidates.shape, self._usual_error)
        values[self._seen], errors[self._seen] = self._values, self._own_errors
        while len(chosen) < count and open_cells.any():
            seen = np.flatnonzero(np.isfinite(values).any(1))
            posterior = Posterior(self._kernel.at(seen), self.settings, values[seen], errors[seen])
            gain, wanted = np.zeros(candidates.shape), np.flatnonzero(open_cells.any(1))
            for at, _, blocks in _beliefs(self._kernel, posterior, seen, wanted):
                removed = np.einsum("pa,pab->pb", candidates[at], blocks**2)
                gain[at] = open_cells[at] * removed / (diagonals(blocks) + self._noise)
            size = min(-(-count // _ROUNDS_OF_CHOICE), count - len(chosen), len(wanted))
            at = np.argsort(-gain.max(1), kind="stable")[:size]
            mutant = gain[at].argmax(1)
            open_cells[at, mutant], values[at, mutant] = False, 0
            chosen += zip(at.tolist(), mutant.tolist(), strict=True)
        return tuple(np.array(chosen, int).reshape(-1, 2).T)


def _beliefs(
    kernel: Kernel, posterior: Posterior, seen: NDArray[np.intp], wanted: NDArray[np.intp]
) -> Iterator[tuple[NDArray[np.intp], Array, Array]]:
    """Positions, with their means and covariances: the seen ones, then other wanted ones."""
    yield seen, posterior.mean, posterior.blocks
    others = np.setdiff1d(wanted, seen)
    for start in range(0, len(others), _POSITIONS_AT_ONCE):
        at = others[start : start + _POSITIONS_AT_ONCE]
        yield at, *posterior.elsewhere(kernel.at(at))
