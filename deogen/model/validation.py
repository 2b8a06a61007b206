"""Fitting a scorer to labels, and cross-validating that whole procedure."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from tqdm import tqdm

from deogen.features.context.pathways import pathways
from deogen.features.feature import Feature
from deogen.features.registry import FeatureSet
from deogen.model.effect import Measurements, fit_effect
from deogen.model.folds import TooFewLabelsError
from deogen.model.forest import Forest
from deogen.model.odds import Odds, learn_odds
from deogen.model.rows import Rows
from deogen.model.scorer import Scorer, completed
from deogen.stats import auc, best_threshold

TREES = 200
# Shuffling every group for every row would cost more than the forests do.
ROWS_FOR_GAINS = 50_000


@dataclass(frozen=True)
class Learner:
    """The procedure: everything that reads a label or a scan happens in `fit`."""

    feature_set: FeatureSet
    features: tuple[Feature, ...]
    clusters: NDArray[np.int32]
    seed: int
    jobs: int

    @property
    def forest_settings(self) -> dict[str, float | str]:
        return {"n_estimators": TREES, **self.feature_set.forest}

    def fit(
        self, rows: Rows, pathogenic: NDArray[np.bool_], scans: Measurements | None
    ) -> tuple[Scorer, RandomForestClassifier, NDArray[np.float32]]:
        """The scorer, scikit-learn's own forest, and the inputs on which that was fitted."""
        if len(np.unique(pathogenic)) < 2:
            raise TooFewLabelsError(
                "Training needs pathogenic and benign labels outside every fold: "
                "add labels of both classes from more proteins."
            )

        def odds(own_cluster: bool) -> Odds:
            members = pathways(self.feature_set.pathways)
            labels = (rows.protein, rows.family, pathogenic)
            return learn_odds(*labels, self.clusters, members, own_cluster=own_cluster)

        # A forest that met a row's own label in PF and PA would trust them far too much.
        cross_fitted = odds(own_cluster=False)
        effect = fit_effect(scans, self.features) if scans else None
        inputs = completed(rows, self.features, cross_fitted, effect)
        estimator = RandomForestClassifier(
            **self.forest_settings, random_state=self.seed, n_jobs=self.jobs
        ).fit(inputs, pathogenic)
        served = odds(own_cluster=True) if self.feature_set.counts_own_cluster else cross_fitted
        return Scorer(served, effect, Forest.of(estimator)), estimator, inputs


@dataclass(frozen=True)
class Validation:
    scores: NDArray[np.float64]
    scorers: list[Scorer]
    gains: dict[str, float]  # the AUC that is lost when a group's values are shuffled


def cross_validate(
    learner: Learner,
    rows: Rows,
    pathogenic: NDArray[np.bool_],
    trusted: NDArray[np.bool_],
    fold_of_row: NDArray[np.int8],
    scans: Measurements | None,
    fold_of_protein: NDArray[np.int8] | None,
) -> Validation:
    """Score each fold by a scorer that saw neither its labels nor its proteins' scans."""
    scores, inputs, scorers = np.empty(len(pathogenic)), np.empty_like(rows.inputs), []
    for fold in tqdm(range(fold_of_row.max() + 1), "Cross-validating"):
        held_out, allowed = fold_of_row == fold, scans
        if scans and fold_of_protein is not None:
            allowed = scans[fold_of_protein[scans.rows.protein] != fold]
            if not allowed:
                raise TooFewLabelsError(
                    "The scans all fall into one fold: give scans of more proteins, or none."
                )
        fitted = trusted & ~held_out
        scorer, *_ = learner.fit(rows[fitted], pathogenic[fitted], allowed)
        inputs[held_out] = scorer.inputs(rows[held_out], learner.features)
        scores[held_out] = scorer.forest.predict(inputs[held_out], learner.jobs)
        scorers.append(scorer)
    gains = _gains(learner, scorers, inputs, scores, pathogenic, fold_of_row)
    return Validation(scores, scorers, gains)


def _gains(
    learner: Learner,
    scorers: list[Scorer],
    inputs: NDArray[np.float32],
    scores: NDArray[np.float64],
    pathogenic: NDArray[np.bool_],
    fold_of_row: NDArray[np.int8],
) -> dict[str, float]:
    random = np.random.default_rng(learner.seed)
    classes = (np.flatnonzero(pathogenic), np.flatnonzero(~pathogenic))
    sample = np.concatenate([random.permutation(rows)[: ROWS_FOR_GAINS // 2] for rows in classes])
    inputs, labels, folds = inputs[sample], pathogenic[sample], fold_of_row[sample]
    others, intact = random.permutation(inputs), auc(scores[sample], labels) or 0
    groups = np.array([feature.group for feature in learner.features])
    gains, shuffled_scores = {}, np.empty(len(sample))
    for group in dict.fromkeys(groups.tolist()):
        shuffled = np.where(groups == group, others, inputs)
        for fold, scorer in enumerate(scorers):
            inside = folds == fold
            shuffled_scores[inside] = scorer.forest.predict(shuffled[inside], learner.jobs)
        gains[group] = intact - (auc(shuffled_scores, labels) or 0)
    return gains


def calls_by_outside_threshold(
    scores: NDArray[np.float64], pathogenic: NDArray[np.bool_], fold_of_row: np.ndarray
) -> NDArray[np.bool_]:
    """Call each fold at the threshold that gives the best MCC on the other folds."""
    deleterious = np.empty(len(scores), bool)
    for fold in np.unique(fold_of_row):
        inside = fold_of_row == fold
        deleterious[inside] = scores[inside] > best_threshold(scores[~inside], pathogenic[~inside])
    return deleterious
