"""The rank score of Livesey and Marsh (2020, Mol Syst Biol 16:e9380), with its bootstrap.

Throughout, NaN stands for a predictor that has no result, and it takes no part in any mean.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from deogen.stats import FEWEST_UNITS

INTERVAL = (0.025, 0.975)
_ROUNDING = 1e-6  # two mean rank scores that are closer than this are equal
Values = NDArray[np.float64]


def mean_of_known(values: np.ndarray) -> Values:
    """Along the first axis."""
    return _share(np.nansum(values, axis=0), np.isfinite(values).sum(axis=0))


def normalised(values: Values) -> Values:
    """Along the last axis: 0 for the worst and 1 for the best, or 0.5 if all are equal.

    A predictor that stands alone has no rank.
    """
    low, high = (limit.reduce(values, axis=-1, keepdims=True) for limit in (np.fmin, np.fmax))
    scaled = np.where(high > low, _share(values - low, high - low), 0.5)
    known = np.isfinite(values)
    return np.where(known & (known.sum(axis=-1, keepdims=True) > 1), scaled, np.nan)


def interval(resamples: Values) -> Values:
    """(2, predictors): the 95% interval of (resamples, predictors)."""
    bounds = np.full((2, resamples.shape[1]), np.nan)
    if len(resamples):
        known = np.isfinite(resamples)
        whole, partly = known.all(axis=0), known.any(axis=0) & ~known.all(axis=0)
        bounds[:, whole] = np.quantile(resamples[:, whole], INTERVAL, axis=0)
        for column in np.flatnonzero(partly):
            bounds[:, column] = np.nanquantile(resamples[:, column], INTERVAL)
    return bounds


def _share(part: np.ndarray, whole: np.ndarray) -> Values:
    with np.errstate(divide="ignore", invalid="ignore"):
        return part / whole


class _MeanOverProteins:
    """Keeps each protein's own value, but only the sums of its resamples."""

    def __init__(self) -> None:
        self.proteins: list[Values] = []
        self._sums = self._counts = np.zeros(1)

    def add(self, protein: Values) -> None:
        self.proteins.append(protein[0].copy())
        known = np.isfinite(protein)
        self._sums, self._counts = self._sums + np.where(known, protein, 0), self._counts + known

    def draw(self, times: np.ndarray) -> None:
        self._sums = times @ np.nan_to_num(self.proteins)
        self._counts = times @ np.isfinite(self.proteins)

    @property
    def value(self) -> Values:
        return _share(self._sums[0], self._counts[0])

    @property
    def resamples(self) -> Values:
        return _share(self._sums[1:], self._counts[1:])


class _SharedSums:
    """For each two predictors, the first's sum over the proteins that the second has too."""

    _BATCH = 32  # proteins in one matrix product

    def __init__(self) -> None:
        self._waiting: list[Values] = []
        self._sums = np.zeros(1, np.float32)

    def add(self, protein: Values) -> None:
        self._waiting.append(protein)
        if len(self._waiting) == self._BATCH:
            self.sums()

    def draw(self, times: np.ndarray, proteins: list[Values]) -> None:
        shared = np.nan_to_num(proteins)[:, :, None] * np.isfinite(proteins)[:, None]
        self._waiting, self._sums = [], np.tensordot(times, shared, 1)

    def sums(self) -> NDArray[np.float32]:
        """(1 + resamples, first, second)."""
        if self._waiting:
            batch = np.array(self._waiting, np.float32)
            has = np.isfinite(batch[:, 0]).astype(np.float32)
            self._sums = self._sums + np.tensordot(np.nan_to_num(batch, copy=False), has, (0, 0))
            self._waiting.clear()
        return self._sums


class Ranking:
    """One metric, averaged within each protein and then over proteins."""

    def __init__(self, predictors: list[str]) -> None:
        self.predictors = predictors
        self._plain, self._ranked = _MeanOverProteins(), _MeanOverProteins()
        self._shared = _SharedSums()
        self._fewest = 1  # proteins that an interval or a P-value needs

    def __len__(self) -> int:
        return len(self._plain.proteins)

    def add_protein(self, values: Values) -> None:
        """Add (assays, 1 + resamples, predictors), where the first of the resamples is the data."""
        ranked = mean_of_known(normalised(values))
        self._plain.add(mean_of_known(values))
        self._ranked.add(ranked)
        self._shared.add(ranked)

    def draw_proteins(self, times: np.ndarray) -> None:
        """Resample whole proteins instead of their variants; `times` is (resamples, proteins)."""
        times = np.vstack([np.ones(len(self)), times])
        self._plain.draw(times)
        self._ranked.draw(times)
        self._shared.draw(times, self._ranked.proteins)
        self._fewest = FEWEST_UNITS

    def table(self) -> pd.DataFrame:
        """Best first. `p_not_top` is the share of resamples in which another did as well."""
        plain, ranked = self._plain, self._ranked
        resamples = ranked.resamples
        leading = resamples == np.fmax.reduce(resamples, axis=1, keepdims=True)
        alone = leading & (leading.sum(axis=1, keepdims=True) == 1)
        table = pd.DataFrame(
            {
                "predictor": self.predictors,
                "proteins": np.isfinite(plain.proteins).sum(axis=0),
                "mean": plain.value,
                **dict(zip(("mean_low", "mean_high"), interval(plain.resamples), strict=True)),
                "rank_score": ranked.value,
                **dict(zip(("rank_low", "rank_high"), interval(resamples), strict=True)),
                "variation": _share(pd.DataFrame(ranked.proteins).std().to_numpy(), ranked.value),
                "p_not_top": 1 - _share(alone.sum(axis=0), np.isfinite(resamples).sum(axis=0)),
            }
        )
        uncertain = ["mean_low", "mean_high", "rank_low", "rank_high", "p_not_top"]
        table.loc[table.proteins < self._fewest, uncertain] = np.nan
        table.insert(
            0, "rank", table.rank_score.rank(method="min", ascending=False).astype("Int64")
        )
        return table[table.proteins > 0].sort_values("rank", kind="stable", ignore_index=True)

    def pairs(self) -> pd.DataFrame:
        """Each predictor against each other one, on the proteins that both have.

        `p_value` is the share of resamples in which it did not have the higher rank score.
        `difference` is in the plain metric; its 95% interval is Student's, so it takes those
        proteins as a sample of all. For one protein or pooled set it comes from the resamples.
        """
        proteins, sums = np.array(self._plain.proteins), self._shared.sums()[1:]
        tables = []
        for index, name in enumerate(self.predictors):
            differences, leads = proteins[:, [index]] - proteins, sums[:, index] - sums[..., index]
            counts, mean = np.isfinite(differences).sum(axis=0), mean_of_known(differences)
            variance = _share(np.nansum((differences - mean) ** 2, axis=0), counts - 1)
            margin = stdtrit(counts - 1, INTERVAL[1]) * np.sqrt(_share(variance, counts))
            low, high = mean - margin, mean + margin
            if len(self) == 1:
                resamples = self._plain.resamples
                low, high = interval(resamples[:, [index]] - resamples)
            p_value = mean_of_known(leads <= _ROUNDING * counts)
            tables.append(
                pd.DataFrame(
                    {
                        "predictor": name,
                        "other": self.predictors,
                        "proteins": counts,
                        "difference": mean,
                        "difference_low": low,
                        "difference_high": high,
                        "p_value": np.where(counts < self._fewest, np.nan, p_value),
                    }
                )
            )
        table = pd.concat(tables, ignore_index=True)
        return table[(table.proteins > 0) & (table.predictor != table.other)]
