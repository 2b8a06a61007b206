"""ACMG/AMP evidence levels for scores, after Pejaver et al. 2022 (Am J Hum Genet 109:2163).

A level is a number: 1 to 4 for PP3 supporting to very strong, -1 to -4 for BP4, 0 for neither.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deogen.stats import FEWEST_UNITS, Resamples, labelled_scores

PRIOR = 0.0441  # the share of rare missense variants that are pathogenic; the ratios follow from it
_STRENGTHS = {"supporting": 2.406, "moderate": 5.790, "strong": 33.526, "very_strong": 1124.0}

EVIDENCE_NAMES = {0: "indeterminate"} | {
    sign * step: f"{code}_{strength}"
    for sign, code in ((1, "PP3"), (-1, "BP4"))
    for step, strength in enumerate(_STRENGTHS, 1)
}
# The likelihood ratio of pathogenic to benign: PP3 needs at least this, and BP4 at most.
REQUIRED_RATIOS = {
    sign * step: ratio**sign
    for sign in (1, -1)
    for step, ratio in enumerate(_STRENGTHS.values(), 1)
}

BOOTSTRAPS = 10_000
CONFIDENCE = 0.95
WINDOW_LABELS = 100
# Among many labels, 100 make so narrow a window that chance in one of them would set a threshold.
WINDOW_SHARE = 0.01
_BINS = 1000


@dataclass(frozen=True)
class Calibration:
    """The levels that the data reached: PP3 from its threshold up, BP4 below its threshold."""

    thresholds: dict[int, float]

    def levels(self, scores: ArrayLike) -> NDArray[np.int8]:
        scores = np.asarray(scores)
        levels = np.zeros(scores.shape, np.int8)
        for level in sorted(self.thresholds, key=abs):
            threshold = self.thresholds[level]
            levels[scores >= threshold if level > 0 else scores < threshold] = level
        return levels

    def as_json(self) -> dict[str, float]:
        """Each level's threshold by name, from the most benign to the most pathogenic."""
        return {EVIDENCE_NAMES[level]: self.thresholds[level] for level in sorted(self.thresholds)}

    @classmethod
    def from_json(cls, stored: dict[str, float]) -> "Calibration":
        level_of = {EVIDENCE_NAMES[level]: level for level in REQUIRED_RATIOS}
        if not stored.keys() <= level_of.keys():
            raise ValueError("an evidence level is unknown")
        calibration = cls({level_of[name]: float(value) for name, value in stored.items()})
        if not (np.diff([0, *calibration.as_json().values(), 1]) >= 0).all():
            raise ValueError("the evidence thresholds are out of order")
        return calibration


def calibrate(
    scores: ArrayLike, pathogenic: ArrayLike, seed: int, genes: ArrayLike | None = None
) -> Calibration:
    """Find the thresholds from out-of-fold scores between 0 and 1.

    The bootstrap draws whole `genes`. Without them it takes the variants to be independent, which
    makes the bounds too narrow for clinical labels.
    """
    scores, labels = labelled_scores(scores, pathogenic)
    if ((scores < 0) | (scores > 1)).any():
        raise ValueError("Scores must lie between 0 and 1.")
    genes = np.arange(len(scores)) if genes is None else np.asarray(genes)
    if any(
        rows.sum() < WINDOW_LABELS or len(np.unique(genes[rows])) < FEWEST_UNITS
        for rows in (labels, ~labels)
    ):
        return Calibration({})

    bins = np.searchsorted(np.arange(1, _BINS) / _BINS, scores, side="right")
    occupied, bins = np.unique(bins, return_inverse=True)
    counts = _class_counts(bins, len(occupied), labels)
    resampled = Resamples(genes, BOOTSTRAPS, seed).class_counts(bins, len(occupied), labels)

    # BP4 is PP3 in a mirror: the scores reversed and the classes swapped.
    pp3 = _first_bins(occupied, counts, resampled)
    bp4 = _first_bins(-occupied[::-1], counts[::-1, ::-1], resampled[::-1, :, ::-1])
    return Calibration(
        {step: int(occupied[first]) / _BINS for step, first in pp3.items()}
        | {-step: int(occupied[~first] + 1) / _BINS for step, first in bp4.items()}
    )


def observed_ratios(
    levels: ArrayLike, pathogenic: ArrayLike, genes: ArrayLike, seed: int
) -> list[dict[str, Any]]:
    """The likelihood ratio of the variants given each level, from BP4 to PP3.

    Each entry has `level`, `evidence`, the counts `benign` and `pathogenic`, `ratio` with its 95%
    interval `low` to `high` (None is unbounded), `required`, and whether `ratio` `holds` it (both
    None for indeterminate). Labels of one class alone define no ratio, and give no entries.
    """
    levels, labels = labelled_scores(levels, pathogenic)
    if labels.all() or not labels.any():
        return []
    given, bins = np.unique(levels.astype(int), return_inverse=True)
    counts = _class_counts(bins, len(given), labels)
    resampled = Resamples(genes, BOOTSTRAPS, seed).class_counts(bins, len(given), labels)
    tail = (1 - CONFIDENCE) / 2
    entries = []
    for index, level in enumerate(given.tolist()):
        band = slice(index, index + 1)
        ratio = float(_ratios(counts[:, index], counts.sum(axis=1)))
        low = _lower_bound(counts, resampled, band, tail)
        inverse_high = _lower_bound(counts[::-1], resampled[::-1], band, tail)
        required = REQUIRED_RATIOS.get(level)
        entries.append(
            {
                "level": level,
                "evidence": EVIDENCE_NAMES[level],
                "benign": int(counts[0, index]),
                "pathogenic": int(counts[1, index]),
                "ratio": ratio if math.isfinite(ratio) else None,
                "low": low,
                "high": 1 / inverse_high if inverse_high else None,
                "required": required,
                "holds": required and (ratio >= required if level > 0 else ratio <= required),
            }
        )
    return entries


def _first_bins(places: NDArray, counts: NDArray, resampled: NDArray) -> dict[int, int]:
    """For each strength that is reached, the bin from which scores favour the second class."""
    starts, stops = _windows(places, counts.sum(axis=0))
    below = np.pad(resampled.cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
    in_window = below.take(stops, axis=2) - below.take(starts, axis=2)
    local_ratios = _ratios(in_window, below[:, :, -1:])
    worst_from_top = np.minimum.accumulate(local_ratios[:, ::-1], axis=1)

    first_bins = {}
    stop = len(places)
    for step in range(len(_STRENGTHS), 0, -1):
        required = REQUIRED_RATIOS[step]
        passing = (worst_from_top >= required).sum(axis=1)
        first = len(places) - int(np.quantile(passing, 1 - CONFIDENCE, method="lower"))
        # A window without the other class passes in every resample, however few it holds. So
        # the variants that would get the level must also prove its ratio together.
        if _lower_bound(counts, resampled, slice(first, stop), 1 - CONFIDENCE) >= required:
            first_bins[step] = stop = first
    return first_bins


def _windows(places: NDArray, sizes: NDArray) -> tuple[NDArray, NDArray]:
    """The narrowest range of bins centred on each bin that holds enough labels."""
    needed = max(WINDOW_LABELS, WINDOW_SHARE * sizes.sum())
    reaches = np.arange(_BINS)[:, None]
    starts = np.searchsorted(places, places - reaches)
    stops = np.searchsorted(places, places + reaches, side="right")
    below = np.r_[0, sizes.cumsum()]
    narrowest = (below[stops] - below[starts] >= needed).argmax(axis=0), np.arange(len(places))
    return starts[narrowest], stops[narrowest]


def _lower_bound(counts: NDArray, resampled: NDArray, band: slice, tail: float) -> float:
    """The lower of the bootstrap's bound on a band's ratio and Wilson's, for small counts."""
    against, favouring = counts[:, band].sum(axis=1).tolist()
    if not favouring:
        return 0.0
    z = NormalDist().inv_cdf(1 - tail)
    margin = z * math.sqrt(against * favouring / (against + favouring) + z**2 / 4)
    least_favourable = np.array([against + margin, favouring - margin]) + z**2 / 2
    wilson = _ratios(least_favourable, counts.sum(axis=1))
    ratios = _ratios(resampled[:, :, band].sum(axis=2), resampled.sum(axis=2))
    return float(min(wilson, np.quantile(ratios, tail, method="lower")))


def _ratios(counts: NDArray, totals: NDArray) -> NDArray:
    """Likelihood ratios of the second class to the first. No data is no evidence for it: zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.fmax(counts[1] * (totals[0] / totals[1]) / counts[0], 0)


def _class_counts(bins: NDArray, n_bins: int, pathogenic: NDArray[np.bool_]) -> NDArray:
    return np.bincount(pathogenic * n_bins + bins, minlength=2 * n_bins).reshape(2, n_bins)
