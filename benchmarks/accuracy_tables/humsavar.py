"""Humsavar 2020 and its later additions, beside Tables 2 and 3 of Raimondi et al. 2017."""

import json
from dataclasses import replace

import numpy as np

from benchmarks.accuracy_tables.inputs import Inputs
from benchmarks.accuracy_tables.parts import ABSENT, Part, number
from benchmarks.pages import table
from deogen.model.validation import calls_by_outside_threshold
from deogen.prediction.predictor import Predictor
from deogen.prediction.stand_in import median_gene
from deogen.sources.labels import Labels, read_labels
from deogen.stats import auc, best_threshold, confusion_metrics, within_gene_auc
from deogen.variants.substitution import Variants

_METRICS = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "balanced_accuracy": "Balanced accuracy",
    "precision": "Precision",
    "mcc": "MCC",
    "auc": "AUC",
    "within_gene_auc": "Within-gene AUC",
}
_PUBLISHED_CROSS_VALIDATION = (0.89, 0.88, 0.89, 0.84, 0.76)
_PUBLISHED_BLIND = (0.87, 0.86, 0.87, 0.87, 0.73)


def measure(inputs: Inputs) -> Part:
    labels = read_labels([inputs.humsavar])
    later = read_labels(
        [inputs.data / "labels" / "humsavar_added_2021_2025.csv.gz"], exclude=[inputs.humsavar]
    )
    validation = [
        _published("Humsavar 2016, the paper's folds", "65,891", _PUBLISHED_CROSS_VALIDATION)
    ]
    blind = [_published("its own blind set", "244", _PUBLISHED_BLIND)]
    for name in ("deogen2", "default"):
        predictor = inputs.predictors[name]
        scores = predictor.score_held_out(labels.variants)
        folds = predictor.model.fold_of(labels.variants.protein)
        calls = calls_by_outside_threshold(scores, labels.pathogenic, folds)
        validation.append(_row(name, "homology folds", labels, scores, calls))

        thresholds = np.array(
            [
                best_threshold(scores[folds != fold], labels.pathogenic[folds != fold])
                for fold in range(predictor.model.card.n_folds)
            ]
        )
        scores = _without_gene(predictor, labels.variants)
        tested_on = "the same, with the median gene in place of each"
        validation.append(_row(name, tested_on, labels, scores, scores > thresholds[folds]))

        scores = predictor.score_held_out(later.variants)
        calls = scores > thresholds[predictor.model.fold_of(later.variants.protein)]
        blind.append(_row(name, "all, out of fold", later, scores, calls))
        if name == "deogen2":
            validation += _leaky(inputs)
            blind += _final(inputs, later)

    header = ["Model", "Tested on", "Variants", *_METRICS.values()]
    return Part({"humsavar": table(header, validation), "additions": table(header, blind)})


def _without_gene(predictor: Predictor, variants: Variants) -> np.ndarray:
    """Out of fold, with the gene-level values that an unknown sequence gets."""
    scores = np.empty(len(variants))
    for rows, held_out in predictor.by_fold(variants):
        gene = median_gene(held_out, held_out.model.trained_proteins)
        scores[rows] = replace(held_out, own_gene=gene).score(variants[rows]).score
    return scores


def _published(tested_on: str, size: str, figures: tuple[float, ...]) -> list[str]:
    return ["Published DEOGEN2", tested_on, size, *(f"{x:.2f}" for x in figures), ABSENT, ABSENT]


def _row(
    model: str,
    tested_on: str,
    labels: Labels,
    scores: np.ndarray,
    calls: np.ndarray,
    rows: np.ndarray | slice = slice(None),
) -> list[str]:
    scores, pathogenic = scores[rows], labels.pathogenic[rows]
    figures = (
        *confusion_metrics(calls[rows], pathogenic),
        auc(scores, pathogenic),
        within_gene_auc(scores, pathogenic, labels.variants.protein[rows]),
    )
    return [f"`{model}`", tested_on, f"{len(scores):,}", *map(number, figures)]


def _leaky(inputs: Inputs) -> list[list[str]]:
    rows = []
    for path in (
        inputs.models / f"deogen2-{split}" / "card.json" for split in ("protein", "variant")
    ):
        if path.exists():
            card = json.loads(path.read_text("utf-8"))
            overall = card["figures"]["overall"]
            figures = [number((overall["metrics"][key] or {}).get("value")) for key in _METRICS]
            tested_on = f"random {card['split']}s (**these folds leak**)"
            rows.append(["`deogen2`", tested_on, f"{overall['variants']:,}", *figures])
    return rows


def _final(inputs: Inputs, later: Labels) -> list[list[str]]:
    """The model that was fitted to all of Humsavar 2020, as the paper tested its own."""
    predictor, proteins = inputs.predictors["deogen2"], later.variants.protein
    scores = predictor.score(later.variants)
    trained = np.isin(proteins, predictor.model.trained_proteins)
    parts = {
        "all, final model (**not out of fold**)": slice(None),
        "proteins without a training label, final model (**not out of fold**)": ~trained,
        "clusters without a training label, final model": ~predictor.saw_cluster(proteins),
    }
    return [
        _row("deogen2", title, later, scores.score, scores.deleterious, rows)
        for title, rows in parts.items()
    ]
