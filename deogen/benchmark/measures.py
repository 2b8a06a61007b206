"""How scores are judged against a scan, and against clinical labels."""

from typing import Protocol

import numpy as np
from scipy.stats import kendalltau

from deogen.benchmark.bootstrap import resampled_aucs, resampled_spearman
from deogen.stats import MINIMUM_OF_EACH_CLASS, auc, spearman

MINIMUM_ROWS = 20


class Measure(Protocol):
    """Two metrics, of which the first decides the ranking. Higher scores are more damaging."""

    names: tuple[str, str]

    def problem(self, truth: np.ndarray) -> str:
        """Why nothing can be measured on these rows, if so."""

    def first(self, scores: np.ndarray, truth: np.ndarray) -> float | None: ...

    def second(self, scores: np.ndarray, truth: np.ndarray) -> float: ...

    def resampled(
        self, scores: np.ndarray, truth: np.ndarray, count: int, random: np.random.Generator
    ) -> np.ndarray:
        """(metrics, count, predictors), of the first metric or of both."""


class Correlation:
    """The truth is measured damage, so a predictor that agrees with it is positive."""

    names = ("spearman", "kendall")
    first = staticmethod(spearman)

    def problem(self, truth: np.ndarray) -> str:
        if len(truth) < MINIMUM_ROWS:
            return f"too few rows ({len(truth)} where {MINIMUM_ROWS} are needed)"
        return "" if np.ptp(truth) else "constant measurements"

    def second(self, scores: np.ndarray, truth: np.ndarray) -> float:
        return float(kendalltau(scores, truth, method="asymptotic").statistic)

    def resampled(
        self, scores: np.ndarray, truth: np.ndarray, count: int, random: np.random.Generator
    ) -> np.ndarray:
        return resampled_spearman(scores, truth, count, random)[None]


class Separation:
    """The truth is whether a variant is pathogenic."""

    names = ("roc_auc", "pr_auc")
    first = staticmethod(auc)
    resampled = staticmethod(resampled_aucs)

    def problem(self, truth: np.ndarray) -> str:
        counts = int(truth.sum()), int((~truth).sum())
        if min(counts) >= MINIMUM_OF_EACH_CLASS:
            return ""
        cause = f"under {MINIMUM_OF_EACH_CLASS} of one class" if min(counts) else "one class only"
        return f"{cause if len(truth) else 'no rows'} ({counts[0]} pathogenic, {counts[1]} not)"

    def second(self, scores: np.ndarray, truth: np.ndarray) -> float:
        """Average precision. A trapezoid under the curve would reward tied scores."""
        _, level = np.unique(-scores, return_inverse=True)
        found = np.bincount(level, truth)
        return float(found @ (found.cumsum() / np.bincount(level).cumsum()) / found.sum())
