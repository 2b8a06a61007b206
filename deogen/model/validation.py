"""Measuring a model by its out-of-fold scores: the figures of its card."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deogen.model.calibration import ratios_by_points
from deogen.model.card import (
    DEPTH_EDGES,
    Accuracy,
    DepthAccuracy,
    Estimate,
    EvidenceFigures,
    Figures,
    KindOfGene,
    OwnGain,
    ScoreBin,
)
from deogen.stats import (
    FEWEST_UNITS,
    ConfusionMetrics,
    Resamples,
    auc,
    auc_of_counts,
    best_threshold,
    confusion_metrics,
    gene_aucs,
    gene_balanced_auc,
    gene_balanced_weights,
    ranks,
    within_gene_auc,
)

RESAMPLES = 1000
RELIABILITY_BINS = 10
# Resampled AUCs use ranks in this many bins, which moves a bound by much less than chance does.
_RANK_BINS = 256
_TAIL = 0.025
KINDS_OF_GENE = ("Few labels", "Mostly pathogenic", "Mostly benign", "Mixed")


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
    evidence_score: NDArray[np.float64] | None
    points: NDArray[np.int8]  # less those that oppose `deleterious`


def summarise(rows: OutOfFold, seed: int) -> Figures:
    """Accuracy overall and in parts. A part without rows is left out."""
    resamples = Resamples(rows.cluster, RESAMPLES, seed)

    def parts(names: Sequence[str], members: Sequence[NDArray] | NDArray) -> list[Accuracy]:
        return [
            _accuracy(name, rows, np.flatnonzero(member), resamples)
            for name, member in zip(names, members, strict=True)
            if member.any()
        ]

    depth, folds = np.digitize(rows.alignment_depth, DEPTH_EDGES[1:]), np.unique(rows.fold)
    depths = [
        DepthAccuracy(**part, fewest=fewest, under=under)
        for index, (fewest, under) in enumerate(zip_longest(DEPTH_EDGES, DEPTH_EDGES[1:]))
        for span in [f"to {under - 1}" if under else "or more"]
        for part in parts([f"{fewest} {span} homologs"], [depth == index])
    ]
    return Figures(
        resamples=RESAMPLES,
        overall=_accuracy("All labels", rows, np.arange(len(depth)), resamples),
        files=parts(rows.file_names, rows.in_file.T),
        folds=parts([f"Fold {fold + 1}" for fold in folds], folds[:, None] == rows.fold),
        depths=depths,
        domains=parts(["Inside domains", "Outside domains"], [rows.in_domain, ~rows.in_domain]),
        reliability=_reliability(rows, resamples),
        evidence=_evidence(rows, seed),
    )


def calls_by_outside_threshold(
    scores: NDArray[np.float64],
    pathogenic: NDArray[np.bool_],
    fold_of_row: np.ndarray,
    counted: NDArray[np.bool_] | bool = True,
) -> NDArray[np.bool_]:
    """Call each fold at the threshold that gives the best MCC on the others' `counted` rows."""
    deleterious = np.empty(len(scores), bool)
    for fold in np.unique(fold_of_row):
        inside = fold_of_row == fold
        others = counted & ~inside
        deleterious[inside] = scores[inside] > best_threshold(scores[others], pathogenic[others])
    return deleterious


def paired_gain(
    codes: list[str], rows: OutOfFold, without: NDArray[np.float64], seed: int
) -> OwnGain:
    """How much better the scores of `rows` are than those `without` some features."""
    resamples, labels = Resamples(rows.cluster, RESAMPLES, seed), rows.pathogenic
    pooled = resamples.aucs(np.column_stack([rows.score, without]), labels)[0]
    gain = (auc(rows.score, labels) or 0) - (auc(without, labels) or 0)
    genes, ours = gene_aucs(rows.score, labels, rows.protein)
    by_gene = ours - gene_aucs(without, labels, rows.protein)[1]
    return OwnGain(
        codes=codes,
        auc=_figure(gain, pooled[:, 0] - pooled[:, 1], len(np.unique(rows.cluster))),
        within_gene_auc=_mean_over_genes(genes, by_gene, rows, resamples),
    )


def kind_of_gene(
    protein: NDArray, labelled_protein: NDArray, labels: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """An index into `KINDS_OF_GENE`: under 5 labels, over 70% pathogenic, under 30%, or between."""
    size = max(protein.max(), labelled_protein.max()) + 1
    count = np.bincount(labelled_protein, minlength=size)[protein]
    harmful = np.bincount(labelled_protein, labels, size)[protein]
    return np.select([count < 5, harmful > 0.7 * count, harmful < 0.3 * count], [0, 1, 2], 3)


def evidence_by_kind(
    points: NDArray, pathogenic: NDArray[np.bool_], kind: NDArray[np.intp]
) -> list[KindOfGene]:
    def share(given: NDArray, among: NDArray) -> float | None:
        return float(given[among].mean()) if among.any() else None

    parts = {name: kind == index for index, name in enumerate(KINDS_OF_GENE)} | {"All": kind >= 0}
    return [
        KindOfGene(
            name=name,
            variants=int(rows.sum()),
            pathogenic_pp3=share(points > 0, rows & pathogenic),
            pathogenic_bp4=share(points < 0, rows & pathogenic),
            benign_pp3=share(points > 0, rows & ~pathogenic),
            benign_bp4=share(points < 0, rows & ~pathogenic),
        )
        for name, rows in parts.items()
        if rows.any()
    ]


def _evidence(rows: OutOfFold, seed: int) -> EvidenceFigures | None:
    if rows.evidence_score is None:
        return None
    labels, genes = rows.pathogenic, rows.protein
    weights = gene_balanced_weights(labels, genes)
    return EvidenceFigures(
        gene_balanced_auc=gene_balanced_auc(rows.evidence_score, labels, genes),
        within_gene_auc=within_gene_auc(rows.evidence_score, labels, genes),
        ratios=ratios_by_points(rows.points, labels, genes, seed, weights),
        kinds_of_gene=evidence_by_kind(rows.points, labels, kind_of_gene(genes, genes, labels)),
    )


def _accuracy(name: str, rows: OutOfFold, part: NDArray, resamples: Resamples) -> Accuracy:
    score, pathogenic, protein = rows.score[part], rows.pathogenic[part], rows.protein[part]
    called, clusters = rows.deleterious[part], len(np.unique(rows.cluster[part]))

    benign_calls, pathogenic_calls = resamples.class_counts(called, 2, pathogenic, part)
    cells = np.hstack([pathogenic_calls[:, ::-1], benign_calls[:, ::-1]]).tolist()
    resampled = zip(*(ConfusionMetrics.of_counts(*counts) for counts in cells), strict=True)
    values = confusion_metrics(called, pathogenic)
    metrics = {
        key: _figure(value, spread, clusters)
        for key, value, spread in zip(values._fields, values, resampled, strict=True)
    }

    bins = (ranks(score) - 1).astype(int) * _RANK_BINS // len(part)
    benign_ranks, pathogenic_ranks = resamples.class_counts(bins, _RANK_BINS, pathogenic, part)
    resampled_aucs = list(map(auc_of_counts, pathogenic_ranks, benign_ranks))
    metrics["auc"] = _figure(auc(score, pathogenic), resampled_aucs, clusters)

    genes, aucs = gene_aucs(score, pathogenic, protein)
    metrics["within_gene_auc"] = _mean_over_genes(genes, aucs, rows, resamples)
    return {
        "name": name,
        "variants": len(part),
        "pathogenic": int(pathogenic.sum()),
        "proteins": len(np.unique(protein)),
        "clusters": clusters,
        "genes_compared": len(genes),
        "metrics": metrics,
    }


def _mean_over_genes(
    genes: NDArray, values: NDArray, rows: OutOfFold, resamples: Resamples
) -> Estimate:
    proteins, first_rows = np.unique(rows.protein, return_index=True)
    gene_rows = first_rows[proteins.searchsorted(genes)]
    weights = resamples.weights(gene_rows)
    return _figure(
        float(values.mean()) if len(genes) else None,
        _shares((weights * values).sum(axis=1), weights.sum(axis=1)),
        len(np.unique(rows.cluster[gene_rows])),
    )


def _reliability(rows: OutOfFold, resamples: Resamples) -> list[ScoreBin]:
    bins = np.digitize(rows.score, np.arange(1, RELIABILITY_BINS) / RELIABILITY_BINS)
    benign, pathogenic = resamples.class_counts(bins, RELIABILITY_BINS, rows.pathogenic)
    resampled = _shares(pathogenic, benign + pathogenic)
    return [
        {
            "start": index / RELIABILITY_BINS,
            "end": (index + 1) / RELIABILITY_BINS,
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
) -> Estimate:
    spread = np.array(resampled, dtype=np.float64)  # None becomes NaN.
    if clusters < FEWEST_UNITS or np.isnan(spread).mean() > _TAIL:
        return {"value": value, "low": None, "high": None}
    low, high = np.nanquantile(spread, [_TAIL, 1 - _TAIL]).tolist()
    return {"value": value, "low": low, "high": high}
