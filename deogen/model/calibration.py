"""ACMG/AMP evidence for scores, after Pejaver et al. 2022 (Am J Hum Genet 109:2163).

Evidence is counted in points (Tavtigian et al. 2020): 1, 2, 3, 4 or 8 for PP3, as many below zero
for BP4, and 0 for neither. Each point multiplies the likelihood ratio by the same factor.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from statistics import NormalDist
from typing import NamedTuple, Self, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deogen.stats import FEWEST_UNITS, Resamples, labelled_scores

PRIOR = 0.0441  # the share of rare missense variants that are pathogenic; the ratios follow from it
_STRENGTHS = {1: "supporting", 2: "moderate", 3: "moderate", 4: "strong", 8: "very_strong"}
_VERY_STRONG_RATIO = 1124.0

EVIDENCE_NAMES = {0: "indeterminate"} | {
    sign * points: f"{code}_{strength}"
    for sign, code in ((1, "PP3"), (-1, "BP4"))
    for points, strength in _STRENGTHS.items()
}
# ACMG/AMP has no word for three points, so a card tells that band from moderate by a plus.
BAND_NAMES = {points: name + "+" * (abs(points) == 3) for points, name in EVIDENCE_NAMES.items()}
# The likelihood ratio of pathogenic to benign: PP3 needs at least this, and BP4 at most.
REQUIRED_RATIOS = {
    points: _VERY_STRONG_RATIO ** (points / 8) for points in EVIDENCE_NAMES if points
}

BOOTSTRAPS = 10_000
CONFIDENCE = 0.95
WINDOW_LABELS = 100
# Among many labels, 100 make so narrow a window that chance in one of them would set a threshold.
WINDOW_SHARE = 0.01
_BINS = 1000


class Withheld(IntEnum):
    """Why a variant does not get the level of its score."""

    NOT = 0
    PREDICTED_BENIGN = 1
    PREDICTED_DELETERIOUS = 2
    KNOWN_BENIGN = 3
    KNOWN_PATHOGENIC = 4
    SPLICING = 5
    SAME_CODON = 6
    OTHER_NUMBERING = 7
    HAEMOGLOBIN = 8

    @property
    def withholds_pp3(self) -> bool:
        """The other reasons withhold BP4."""
        return self in (Withheld.PREDICTED_BENIGN, Withheld.KNOWN_BENIGN)

    @property
    def note(self) -> str:
        return _WITHHELD_NOTES[self]


_WITHHELD_NOTES = {
    Withheld.NOT: "",
    Withheld.PREDICTED_BENIGN: (
        "PP3 is withheld: the change alone looks harmful, but the prediction is benign."
    ),
    Withheld.PREDICTED_DELETERIOUS: (
        "BP4 is withheld: the change alone looks harmless, but the prediction is deleterious."
    ),
    Withheld.KNOWN_BENIGN: "PP3 is withheld: UniProt classes this variant as benign or likely so.",
    Withheld.KNOWN_PATHOGENIC: (
        "BP4 is withheld: UniProt classes this variant as pathogenic or likely so."
    ),
    Withheld.SPLICING: "BP4 is withheld: the variant may affect splicing.",
    Withheld.SAME_CODON: "BP4 is withheld: the score is for this change alone.",
    Withheld.OTHER_NUMBERING: "BP4 is withheld, since that other variant may cause disease.",
    Withheld.HAEMOGLOBIN: (
        "BP4 is withheld: this is a described haemoglobin variant, and UniProt classes many of "
        "those as benign whatever their effect."
    ),
}


class Band(NamedTuple):
    """The scores from `start` to under `end`."""

    points: int
    start: float
    end: float

    @property
    def evidence(self) -> str:
        return EVIDENCE_NAMES[self.points]


@dataclass(frozen=True)
class Calibration:
    """The points that the data reached: PP3 from its threshold up, BP4 below its threshold."""

    thresholds: dict[int, float]

    def points(self, scores: ArrayLike) -> NDArray[np.int8]:
        points, starts, _ = zip(*self.bands, strict=True)
        return np.array(points, np.int8)[np.searchsorted(starts[1:], scores, side="right")]

    @property
    def bands(self) -> list[Band]:
        """From the most benign to the most pathogenic, with the indeterminate one."""
        edges = list(self.as_json().values())
        return list(map(Band, sorted([0, *self.thresholds]), [0, *edges], [*edges, 1]))

    def as_json(self) -> dict[str, float]:
        """Each threshold by its band's name, from the most benign to the most pathogenic."""
        return {BAND_NAMES[points]: self.thresholds[points] for points in sorted(self.thresholds)}

    @classmethod
    def from_json(cls, stored: dict[str, float]) -> Self:
        points_of = {BAND_NAMES[points]: points for points in REQUIRED_RATIOS}
        if not stored.keys() <= points_of.keys():
            raise ValueError("an evidence level is unknown")
        calibration = cls({points_of[name]: float(value) for name, value in stored.items()})
        if not all(band.start <= band.end for band in calibration.bands):
            raise ValueError("the evidence thresholds are out of order")
        return calibration


def opposes(points: NDArray[np.int8], deleterious: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Where evidence points against a verdict."""
    return np.where(deleterious, points < 0, points > 0)


def enough_labels(pathogenic: NDArray[np.bool_], genes: NDArray, weights: NDArray) -> bool:
    return all(
        weights[rows].sum() >= WINDOW_LABELS and len(np.unique(genes[rows])) >= FEWEST_UNITS
        for rows in (pathogenic & (weights > 0), ~pathogenic & (weights > 0))
    )


def calibrate(
    scores: ArrayLike,
    pathogenic: ArrayLike,
    seed: int,
    genes: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    deleterious: NDArray[np.bool_] | None = None,
) -> Calibration:
    """Find the thresholds from out-of-fold scores between 0 and 1.

    The bootstrap draws whole `genes`. Without them it takes the variants to be independent, which
    makes the bounds too narrow for clinical labels. No weight may exceed one.

    With the verdicts `deleterious`, a level must also hold among the variants that it does not
    oppose, since only they get it. It must still hold among all: the forest that gives users their
    verdicts knows a gene better than the folds' did, and so may hold back fewer.
    """
    scores, labels = labelled_scores(scores, pathogenic)
    if ((scores < 0) | (scores > 1)).any():
        raise ValueError("Scores must lie between 0 and 1.")
    genes = np.arange(len(scores)) if genes is None else np.asarray(genes)
    weights = np.ones(len(scores)) if weights is None else np.asarray(weights)
    if not enough_labels(labels, genes, weights):
        return Calibration({})

    rows = weights > 0
    bins = np.searchsorted(np.arange(1, _BINS) / _BINS, scores[rows], side="right")
    occupied, bins = np.unique(bins, return_inverse=True)
    resamples = Resamples(genes[rows], BOOTSTRAPS, seed)
    labels, weights = labels[rows], weights[rows]
    everyone = _Counts.of(bins, len(occupied), labels, weights, resamples)
    pp3, bp4 = [everyone], [everyone]
    if deleterious is not None:
        for counts, given in ((pp3, deleterious[rows]), (bp4, ~deleterious[rows])):
            among = _Counts.of(bins, len(occupied), labels, weights * given, resamples)
            counts.append(among._replace(totals=everyone.totals))

    # BP4 is PP3 in a mirror: the scores reversed and the classes swapped.
    upwards = _first_bins(occupied, pp3)
    downwards = _first_bins(-occupied[::-1], [counts.mirrored() for counts in bp4])
    return Calibration(
        {points: int(occupied[first]) / _BINS for points, first in upwards.items()}
        | {-points: int(occupied[~first] + 1) / _BINS for points, first in downwards.items()}
    )


class ObservedRatio(TypedDict):
    """A band's likelihood ratio, with its 95% interval over genes. None is unbounded.

    A level `holds` unless its interval contradicts `required`. `certainty` says how sure that is:
    `shown` if the whole interval reaches it, `likely` if the ratio does, `possible` if only a part
    of the interval does. These three are None for indeterminate.
    """

    points: int
    evidence: str
    benign: int
    pathogenic: int
    ratio: float | None
    low: float
    high: float | None
    required: float | None
    holds: bool | None
    certainty: str | None


def observed_ratios(
    levels: ArrayLike,
    pathogenic: ArrayLike,
    genes: ArrayLike,
    seed: int,
    weights: ArrayLike | None = None,
) -> list[ObservedRatio]:
    """`ratios_by_points` for levels that run from -4 (BP4_very_strong) to 4 (PP3_very_strong)."""
    steps = np.asarray(levels, int)
    points = np.sign(steps) * (2 ** np.abs(steps) // 2)
    return ratios_by_points(points, pathogenic, genes, seed, weights)


def ratios_by_points(
    points: ArrayLike,
    pathogenic: ArrayLike,
    genes: ArrayLike,
    seed: int = 0,
    weights: ArrayLike | None = None,
) -> list[ObservedRatio]:
    """Check evidence on labels that the model has not seen.

    Parameters
    ----------
    points : each variant's `evidence_points`
    pathogenic, genes : its label and its gene; the intervals resample genes
    weights : at most one each, such as `gene_balanced_weights`

    Returns
    -------
    One `ObservedRatio` for each band that was given, from BP4 to PP3; none for labels of one class.

    Examples
    --------
    >>> points = np.repeat([2, -2, 2, -2], [180, 20, 10, 190])
    >>> entries = ratios_by_points(points, np.repeat([True, False], 200), np.arange(400) % 40)
    >>> entries[1]["evidence"], entries[1]["ratio"], entries[1]["certainty"]
    ('PP3_moderate', 18.0, 'shown')
    """
    points, labels = labelled_scores(points, pathogenic)
    weights = np.ones(len(labels)) if weights is None else np.asarray(weights)
    rows = weights > 0
    labels = labels[rows]
    if labels.all() or not labels.any():
        return []
    given, bins = np.unique(points[rows].astype(int), return_inverse=True)
    resamples = Resamples(np.asarray(genes)[rows], BOOTSTRAPS, seed)
    counts = _Counts.of(bins, len(given), labels, weights[rows], resamples)
    tail = (1 - CONFIDENCE) / 2
    entries = []
    for index, value in enumerate(given.tolist()):
        band = slice(index, index + 1)
        ratio = float(_ratios(counts.in_bins[:, 0, index], counts.totals[:, 0]))
        low = counts.lower_bound(band, tail)
        inverse = _Counts(counts.in_bins[::-1], counts.totals[::-1]).lower_bound(band, tail)
        high = 1 / inverse if inverse else math.inf
        required = REQUIRED_RATIOS.get(value)
        reaching = required and sum((x - required) * value >= 0 for x in (low, ratio, high))
        entries.append(
            ObservedRatio(
                points=value,
                evidence=EVIDENCE_NAMES[value],
                benign=int(np.count_nonzero(~labels[bins == index])),
                pathogenic=int(np.count_nonzero(labels[bins == index])),
                ratio=ratio if math.isfinite(ratio) else None,
                low=low,
                high=high if inverse else None,
                required=required,
                holds=None if reaching is None else bool(reaching),
                certainty=None if reaching is None else _CERTAINTIES[int(reaching)],
            )
        )
    return entries


_CERTAINTIES = ("contradicted", "possible", "likely", "shown")


class _Counts(NamedTuple):
    """Weighted labels of the two classes: first as observed, then in each resample."""

    in_bins: NDArray  # (2, 1 + resamples, bins)
    totals: NDArray  # (2, 1 + resamples)

    @classmethod
    def of(
        cls, bins: NDArray, n_bins: int, labels: NDArray, weights: NDArray, resamples: Resamples
    ) -> Self:
        observed = np.bincount(labels * n_bins + bins, weights, 2 * n_bins).reshape(2, 1, n_bins)
        resampled = resamples.class_counts(bins, n_bins, labels, weights=weights)
        in_bins = np.concatenate([observed, resampled], axis=1, dtype=np.float32)
        return cls(in_bins, in_bins.sum(axis=2, dtype=float))

    def mirrored(self) -> Self:
        return type(self)(self.in_bins[::-1, :, ::-1], self.totals[::-1])

    def lower_bound(self, band: slice, tail: float) -> float:
        """The lower of the bootstrap's bound on a band's ratio and Wilson's, for small counts."""
        inside = self.in_bins[:, :, band].sum(axis=2, dtype=float)
        against, favouring = inside[:, 0].tolist()
        if not favouring:
            return 0.0
        z = NormalDist().inv_cdf(1 - tail)
        margin = z * math.sqrt(against * favouring / (against + favouring) + z**2 / 4)
        least_favourable = np.array([against + margin, favouring - margin]) + z**2 / 2
        wilson = _ratios(least_favourable, self.totals[:, 0])
        ratios = _ratios(inside, self.totals)[1:]
        return float(min(wilson, np.quantile(ratios, tail, method="lower")))


def _first_bins(places: NDArray, groups: list[_Counts]) -> dict[int, int]:
    """For each strength that all the `groups` reach, the bin from which they do."""
    starts, stops = _windows(places, groups[0].in_bins[:, 0].sum(axis=0))
    worst_from_top = []
    for counts in groups:
        below = np.pad(counts.in_bins[:, 1:].cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
        in_window = below.take(stops, axis=2) - below.take(starts, axis=2)
        local_ratios = _ratios(in_window, counts.totals[:, 1:, None].astype(np.float32))
        worst_from_top.append(np.minimum.accumulate(local_ratios[:, ::-1], axis=1))
    worst = np.minimum.reduce(worst_from_top)

    first_bins = {}
    stop, tail = len(places), 1 - CONFIDENCE
    for points in sorted(_STRENGTHS, reverse=True):
        required = REQUIRED_RATIOS[points]
        passing = (worst >= required).sum(axis=1)
        first = len(places) - int(np.quantile(passing, tail, method="lower"))
        # A window without the other class passes in every resample, however few it holds. So
        # the variants that would get the level must also prove its ratio together.
        if all(counts.lower_bound(slice(first, stop), tail) >= required for counts in groups):
            first_bins[points] = stop = first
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


def _ratios(counts: NDArray, totals: NDArray) -> NDArray:
    """Likelihood ratios of the second class to the first. No data is no evidence for it: zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.fmax(counts[1] * (totals[0] / totals[1]) / counts[0], 0)
