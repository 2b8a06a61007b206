"""How scores are judged against a scan, and against clinical labels."""

from typing import Protocol

import numpy as np
from scipy.stats import kendalltau

from deogen.stats import (
    FEWEST_UNITS,
    MINIMUM_OF_EACH_CLASS,
    Resamples,
    auc,
    average_precision,
    gene_balanced_auc,
    gene_balanced_weights,
    resampled_aucs,
    resampled_spearman,
    spearman,
)

MINIMUM_ROWS = 20
BALANCED = "gene_balanced_auc"
Metrics = dict[str, np.ndarray]


class Measure(Protocol):
    """Metrics of (rows, predictors) scores, in which higher is more damaging.

    The first of `names` decides the ranking. `genes` is given for rows of several genes.
    """

    names: tuple[str, str]
    draws_genes: bool  # whether its intervals resample genes, where there are enough

    def problem(self, truth: np.ndarray) -> str:
        """Why nothing can be measured on these rows, if so."""

    def first(self, scores: np.ndarray, truth: np.ndarray) -> float | None: ...

    def values(self, scores: np.ndarray, truth: np.ndarray, genes: np.ndarray | None) -> Metrics:
        """(predictors,) of each metric."""

    def resampled(
        self,
        scores: np.ndarray,
        truth: np.ndarray,
        genes: np.ndarray | None,
        count: int,
        random: np.random.Generator,
    ) -> Metrics:
        """(count, predictors) of each metric that has an interval."""


class Correlation:
    """The truth is measured damage, so a predictor that agrees with it is positive."""

    names = ("spearman", "kendall")
    draws_genes = False
    first = staticmethod(spearman)

    def problem(self, truth: np.ndarray) -> str:
        if len(truth) < MINIMUM_ROWS:
            return f"too few rows ({len(truth)} where {MINIMUM_ROWS} are needed)"
        return "" if np.ptp(truth) else "constant measurements"

    def second(self, scores: np.ndarray, truth: np.ndarray) -> float:
        return float(kendalltau(scores, truth, method="asymptotic").statistic)

    def values(self, scores: np.ndarray, truth: np.ndarray, genes: np.ndarray | None) -> Metrics:
        return {
            "spearman": np.array([spearman(column, truth) for column in scores.T]),
            "kendall": np.array([self.second(column, truth) for column in scores.T]),
        }

    def resampled(
        self,
        scores: np.ndarray,
        truth: np.ndarray,
        genes: np.ndarray | None,
        count: int,
        random: np.random.Generator,
    ) -> Metrics:
        return {"spearman": resampled_spearman(scores, truth, count, random)}


class Separation:
    """The truth is whether a variant is pathogenic."""

    names = ("roc_auc", "pr_auc")
    draws_genes = True
    first = staticmethod(auc)

    def problem(self, truth: np.ndarray) -> str:
        counts = int(truth.sum()), int((~truth).sum())
        if min(counts) >= MINIMUM_OF_EACH_CLASS:
            return ""
        cause = f"under {MINIMUM_OF_EACH_CLASS} of one class" if min(counts) else "one class only"
        return f"{cause if len(truth) else 'no rows'} ({counts[0]} pathogenic, {counts[1]} not)"

    def values(self, scores: np.ndarray, truth: np.ndarray, genes: np.ndarray | None) -> Metrics:
        values = {
            "roc_auc": np.array([auc(column, truth) for column in scores.T]),
            "pr_auc": np.array([average_precision(column, truth) for column in scores.T]),
        }
        if genes is not None:
            balanced = [gene_balanced_auc(column, truth, genes) for column in scores.T]
            values[BALANCED] = np.array(balanced, float)
        return values

    def resampled(
        self,
        scores: np.ndarray,
        truth: np.ndarray,
        genes: np.ndarray | None,
        count: int,
        random: np.random.Generator,
    ) -> Metrics:
        if genes is None:
            return dict(zip(self.names, resampled_aucs(scores, truth, count, random), strict=True))
        weights = gene_balanced_weights(truth, genes)
        if has_enough(genes):
            resamples = Resamples(genes, count, random)
            metrics = dict(zip(self.names, resamples.aucs(scores, truth), strict=True))
            if has_enough(genes[weights > 0]):
                metrics[BALANCED] = resamples.aucs(scores, truth, weights)[0]
        else:
            metrics = self.resampled(scores, truth, None, count, random)
            metrics[BALANCED] = resampled_aucs(scores, truth, count, random, weights)[0]
        return metrics


def has_enough(genes: np.ndarray) -> bool:
    """Whether there are enough distinct genes to resample."""
    return len(np.unique(genes)) >= FEWEST_UNITS
