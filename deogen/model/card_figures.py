"""The figures of a model's card, from its out-of-fold scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deogen.model.calibration import observed_ratios
from deogen.stats import (
    FEWEST_UNITS,
    ConfusionMetrics,
    Resamples,
    auc,
    auc_of_counts,
    confusion_metrics,
    gene_aucs,
    ranks,
)

RESAMPLES = 1000
DEPTH_EDGES = (0, 10, 30, 100, 300)
RELIABILITY_BINS = 10
# Resampled AUCs use ranks in this many bins, which moves a bound by much less than chance does.
_RANK_BINS = 256
_TAIL = 0.025


@dataclass(frozen=True)
class OutOfFold:
    """One entry per labelled variant, scored by the model that did not see its fold."""

    score: NDArray[np.float64]
    pathogenic: NDArray[np.bool_]
    deleterious: NDArray[np.bool_]  # by a threshold chosen outside the fold
    fold: NDArray[np.integer]  # from zero
    protein: NDArray[np.integer]
    cluster: NDArray[np.integer]
    alignment_depth: NDArray[np.integer]
    in_domain: NDArray[np.bool_]
    in_file: NDArray[np.bool_]  # (variants, file_names)
    file_names: Sequence[str]
    evidence: NDArray[np.int8]  # the calibration's level for each score


def summarise(rows: OutOfFold, seed: int) -> dict[str, Any]:
    """Accuracy overall and in parts, for JSON.

    A figure is `{"value", "low", "high"}`, with a 95% interval from a bootstrap over homology
    clusters. What the rows leave undefined is None, and a part without rows is left out.
    """
    resamples = Resamples(rows.cluster, RESAMPLES, seed)

    def parts(names: Sequence[str], members: Sequence[NDArray] | NDArray) -> list[dict[str, Any]]:
        return [
            {"name": name, **_accuracy(rows, np.flatnonzero(member), resamples)}
            for name, member in zip(names, members, strict=True)
            if member.any()
        ]

    folds = np.unique(rows.fold)
    depth = np.digitize(rows.alignment_depth, DEPTH_EDGES[1:])
    depth_names = [f"{low} to {high - 1} homologs" for low, high in pairwise(DEPTH_EDGES)]
    depth_names.append(f"{DEPTH_EDGES[-1]} or more homologs")
    return {
        "resamples": RESAMPLES,
        "overall": {"name": "All labels", **_accuracy(rows, np.arange(len(depth)), resamples)},
        "files": parts(rows.file_names, rows.in_file.T),
        "folds": parts([f"Fold {fold + 1}" for fold in folds], folds[:, None] == rows.fold),
        "depths": parts(depth_names, np.arange(len(DEPTH_EDGES))[:, None] == depth),
        "domains": parts(["Inside domains", "Outside domains"], [rows.in_domain, ~rows.in_domain]),
        "reliability": _reliability(rows, resamples),
        "evidence": observed_ratios(rows.evidence, rows.pathogenic, rows.protein, seed),
    }


def _accuracy(rows: OutOfFold, part: NDArray, resamples: Resamples) -> dict[str, Any]:
    score, pathogenic, protein = rows.score[part], rows.pathogenic[part], rows.protein[part]
    called, clusters = rows.deleterious[part], len(np.unique(rows.cluster[part]))

    benign_calls, pathogenic_calls = resamples.class_counts(called, 2, pathogenic, part)
    cells = np.hstack([pathogenic_calls[:, ::-1], benign_calls[:, ::-1]]).tolist()
    resampled = zip(*(ConfusionMetrics.of_counts(*counts) for counts in cells), strict=True)
    values = confusion_metrics(called, pathogenic)
    metrics = {
        name: _figure(value, spread, clusters)
        for name, value, spread in zip(values._fields, values, resampled, strict=True)
    }

    bins = (ranks(score) - 1).astype(int) * _RANK_BINS // len(part)
    benign_ranks, pathogenic_ranks = resamples.class_counts(bins, _RANK_BINS, pathogenic, part)
    resampled_aucs = list(map(auc_of_counts, pathogenic_ranks, benign_ranks))
    metrics["auc"] = _figure(auc(score, pathogenic), resampled_aucs, clusters)

    proteins, first_rows = np.unique(protein, return_index=True)
    genes, aucs = gene_aucs(score, pathogenic, protein)
    gene_rows = part[first_rows[proteins.searchsorted(genes)]]
    weights = resamples.weights(gene_rows)
    metrics["within_gene_auc"] = _figure(
        float(aucs.mean()) if len(genes) else None,
        _shares((weights * aucs).sum(axis=1), weights.sum(axis=1)),
        len(np.unique(rows.cluster[gene_rows])),
    )
    return {
        "variants": len(part),
        "pathogenic": int(pathogenic.sum()),
        "proteins": len(proteins),
        "clusters": clusters,
        "genes_compared": len(genes),
        "metrics": metrics,
    }


def _reliability(rows: OutOfFold, resamples: Resamples) -> list[dict[str, Any]]:
    bins = np.digitize(rows.score, np.arange(1, RELIABILITY_BINS) / RELIABILITY_BINS)
    benign, pathogenic = resamples.class_counts(bins, RELIABILITY_BINS, rows.pathogenic)
    resampled = _shares(pathogenic, benign + pathogenic)
    return [
        {
            "from": index / RELIABILITY_BINS,
            "to": (index + 1) / RELIABILITY_BINS,
            "variants": int(inside.sum()),
            "mean_score": float(rows.score[inside].mean()),
            "pathogenic_share": _figure(
                float(rows.pathogenic[inside].mean()),
                resampled[:, index],
                len(np.unique(rows.cluster[inside])),
            ),
        }
        for index in range(RELIABILITY_BINS)
        if (inside := bins == index).any()
    ]


def _shares(parts: NDArray, wholes: NDArray) -> NDArray:
    with np.errstate(invalid="ignore"):
        return parts / wholes


def _figure(
    value: float | None, resampled: Sequence[float | None] | ArrayLike, clusters: int
) -> dict[str, float | None]:
    spread = np.array(resampled, dtype=np.float64)  # None becomes NaN.
    if clusters < FEWEST_UNITS or np.isnan(spread).mean() > _TAIL:
        return {"value": value, "low": None, "high": None}
    low, high = np.nanquantile(spread, [_TAIL, 1 - _TAIL]).tolist()
    return {"value": value, "low": low, "high": high}
