"""A Gaussian process on a protein's grid of positions by amino acids.

Its covariance has two parts. What stays within a position, noise included, is one 20 x 20 block
for each. What positions share is a Bayesian regression on columns of the form
(function of the position) x (function of the substitution). So the algebra is exact, yet no matrix
has a row for each measurement. The formulas are Woodbury's identity and those of Rasmussen and
Williams 2006, chapters 2 and 5.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, cholesky, lapack

Array = NDArray[np.float64]
Settings = dict[str, float]  # the variance of each term, and of the noise

NOISE = "noise"
ROUNDS = 3  # of fitting the settings; more do not change held-out accuracy
PRIOR_WEIGHT = 3.0  # the usual settings count as this many observations of each term


class Shared(NamedTuple):
    """A term that links positions: for each of its channels, a weighted sum of `basis`."""

    basis: Array  # (positions, rank)
    channels: list[int]
    beyond: Array  # (positions,): the variance that the basis lacks, away from the measurements


@dataclass(frozen=True)
class Kernel:
    """The terms of the covariance, each of variance about 1 before its setting scales it."""

    channels: Array  # (positions, 20, channels): functions of the substitution
    shared: Mapping[str, Shared]
    local: Mapping[str, Array]  # (positions, 20, 20)
    usual: Settings

    def at(self, positions: np.ndarray | slice) -> Self:
        return replace(
            self,
            channels=self.channels[positions],
            shared={
                name: Shared(basis[positions], channels, beyond[positions])
                for name, (basis, channels, beyond) in self.shared.items()
            },
            local={name: blocks[positions] for name, blocks in self.local.items()},
        )

    @cached_property
    def _pairs(self) -> list[tuple[int, str]]:
        """The (channel, term) of each stretch of columns."""
        return sorted((c, name) for name, term in self.shared.items() for c in term.channels)

    @cached_property
    def basis(self) -> Array:
        """(positions, columns), in order of channel."""
        return np.hstack([self.shared[name].basis for _, name in self._pairs])

    @cached_property
    def _ranks(self) -> list[int]:
        return [self.shared[name].basis.shape[1] for _, name in self._pairs]

    @cached_property
    def term_of(self) -> NDArray[np.intp]:
        """Each column's place in `shared`."""
        return np.repeat([list(self.shared).index(name) for _, name in self._pairs], self._ranks)

    @cached_property
    def channel_of(self) -> NDArray[np.intp]:
        return np.repeat([channel for channel, _ in self._pairs], self._ranks)

    @cached_property
    def _starts(self) -> NDArray[np.intp]:
        return self.channel_of.searchsorted(np.arange(self.channels.shape[2] + 1))

    def _columns(self) -> Iterator[tuple[int, slice, slice]]:
        """Each channel, its columns, and those together with all later ones."""
        for channel, (start, end) in enumerate(zip(self._starts, self._starts[1:], strict=False)):
            yield channel, slice(start, end), slice(start, None)

    def gram(self, blocks: Array) -> Array:
        """The upper triangle of X' blocks X, where X has a row for each cell of the grid."""
        between = self.channels.mT @ blocks @ self.channels
        gram, widths = np.zeros((len(self.channel_of),) * 2), np.diff(self._starts)
        for channel, own, onward in self._columns():
            weights = between[:, channel, channel:].repeat(widths[channel:], axis=1)
            weights *= self.basis[:, onward]
            gram[own, onward] = self.basis[:, own].T @ weights
        return gram

    def project(self, grid: Array) -> Array:
        """X' grid."""
        by_channel = np.einsum("pmc,pm->pc", self.channels, grid)
        return np.einsum("pd,pd->d", self.basis, by_channel[:, self.channel_of])

    def expand(self, weights: Array) -> Array:
        """X weights, as a grid."""
        by_channel = np.add.reduceat(self.basis * weights, self._starts[:-1], axis=1)
        return np.einsum("pmc,pc->pm", self.channels, by_channel)

    def spread(self, covariance: Array) -> Array:
        """Each position's block of X covariance X'."""
        count = self.channels.shape[2]
        between = np.empty((len(self.channels), count, count))
        for channel, own, onward in self._columns():
            products = self.basis[:, own] @ covariance[own, onward]
            products *= self.basis[:, onward]
            sums = np.add.reduceat(products, self._starts[channel:-1] - own.start, axis=1)
            between[:, channel, channel:] = between[:, channel:, channel] = sums
        return self.channels @ between @ self.channels.mT

    def within(self, settings: Settings) -> Array:
        """Each position's block of what is not in X."""
        variance = np.zeros_like(self.channels[:, 0])
        for name, term in self.shared.items():
            variance[:, term.channels] += settings[name] * term.beyond[:, None]
        blocks = (self.channels * variance[:, None]) @ self.channels.mT
        for name, local in self.local.items():
            blocks += settings[name] * local
        return blocks


class Estimate(NamedTuple):
    mean: Array
    sd: Array


class Posterior:
    """The process, given a grid of values that is NaN where nothing was measured.

    `errors` is a grid of the measurements' own variances, which the setting `noise` scales.
    """

    def __init__(self, kernel: Kernel, settings: Settings, values: Array, errors: Array) -> None:
        self.kernel, self.settings, self.values, self._errors = kernel, settings, values, errors
        self.measured = np.isfinite(values)
        self.noise = settings[NOISE] * errors
        self._within = kernel.within(settings)
        self._inverse = _inverse_among(self._within + _as_blocks(self.noise), self.measured)
        known = np.where(self.measured, values, 0)

        self._prior = np.array([settings[name] for name in kernel.shared])[kernel.term_of]
        precision = kernel.gram(self._inverse)
        precision[np.diag_indices_from(precision)] += 1 / self._prior
        factor = cholesky(precision.T, lower=True, overwrite_a=True, check_finite=False)
        moments = kernel.project(_times(self._inverse, known))
        self._weights = cho_solve((factor, True), moments, check_finite=False)
        triangle = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].T
        self._covariance = triangle + triangle.T
        np.fill_diagonal(self._covariance, triangle.diagonal())

        self._trend, self._spread = kernel.expand(self._weights), kernel.spread(self._covariance)
        # K^-1 y, and the blocks on the diagonal of K^-1, where K is the measurements' covariance.
        self._alpha = _times(self._inverse, known - self._trend)
        self._precision = self._inverse - self._inverse @ self._spread @ self._inverse

    @property
    def mean(self) -> Array:
        return self._trend + _times(self._within, self._alpha)

    @property
    def blocks(self) -> Array:
        """The covariance among each position's true values."""
        kept = np.eye(self.values.shape[1]) - self._within @ self._inverse
        return kept @ self._spread @ kept.mT + kept @ self._within

    def elsewhere(self, kernel: Kernel) -> tuple[Array, Array]:
        """`mean` and `blocks` at positions that have no measurement."""
        blocks = kernel.spread(self._covariance) + kernel.within(self.settings)
        return kernel.expand(self._weights), blocks

    def without_row(self) -> Estimate:
        """Each measurement as all the others predict it, in the order of `values[measured]`."""
        variance = 1 / diagonals(self._precision)[self.measured]
        mean = self.values[self.measured] - self._alpha[self.measured] * variance
        return Estimate(mean, np.sqrt(variance))

    def without_position(self) -> Estimate:
        """Each measurement as the other positions predict it."""
        covariance = _inverse_among(self._precision, self.measured)
        mean = self.values - _times(covariance, self._alpha)
        return Estimate(mean[self.measured], np.sqrt(diagonals(covariance)[self.measured]))

    def better_settings(self) -> Settings:
        """One step of MacKay's (1992) fixed point for the marginal likelihood.

        A term's variance becomes its sum of squares over its degrees of freedom.
        """
        kernel, settings, alpha = self.kernel, self.settings, self._alpha
        squares = np.bincount(kernel.term_of, self._weights**2 / self._prior)
        freedom = np.bincount(kernel.term_of, 1 - self._covariance.diagonal() / self._prior)
        sums = dict(zip(kernel.shared, zip(squares, freedom, strict=True), strict=True))
        outer = alpha[:, :, None] * alpha[:, None, :]
        for name, blocks in {**kernel.local, NOISE: _as_blocks(self._errors)}.items():
            sums[name] = tuple(
                settings[name] * np.vdot(blocks, x) for x in (outer, self._precision)
            )
        return {
            name: float(
                (settings[name] * squares + PRIOR_WEIGHT * kernel.usual[name])
                / (freedom + PRIOR_WEIGHT)
            )
            for name, (squares, freedom) in sums.items()
        }


def fit_settings(kernel: Kernel, values: Array, errors: Array) -> Settings:
    """The variances under which the measurements are most likely, starting from the usual ones."""
    settings = kernel.usual
    for _ in range(ROUNDS):
        settings = Posterior(kernel, settings, values, errors).better_settings()
    return settings


def _inverse_among(blocks: Array, chosen: NDArray[np.bool_]) -> Array:
    """The inverse of each block's chosen rows and columns, with zeros for the others."""
    pairs = chosen[:, :, None] & chosen[:, None, :]
    return np.linalg.inv(np.where(pairs, blocks, np.eye(chosen.shape[1]))) * pairs


def _as_blocks(grid: Array) -> Array:
    return grid[:, :, None] * np.eye(grid.shape[1])


def diagonals(blocks: Array) -> Array:
    return blocks.diagonal(axis1=1, axis2=2)


def _times(blocks: Array, grid: Array) -> Array:
    return np.einsum("pab,pb->pa", blocks, grid)
