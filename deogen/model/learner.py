"""The procedure that is cross-validated: everything that reads a label or a scan happens here."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from deogen.features.effect import EFFECT
from deogen.features.feature import Feature
from deogen.features.pathways import pathways
from deogen.features.registry import FeatureSet
from deogen.model.boosting import BoostedTrees
from deogen.model.effect import Measurements, fit_effect
from deogen.model.folds import TooFewLabelsError
from deogen.model.forest import Forest
from deogen.model.odds import Odds, learn_odds
from deogen.model.rows import Rows
from deogen.model.scorer import ChangeModel, Inputs, Scorer, filled
from deogen.stats import auc, gene_balanced_weights

TREES = 200
BOOSTING = {
    "max_iter": 300,
    "max_depth": 5,
    "learning_rate": 0.05,
    "min_samples_leaf": 40,
    "l2_regularization": 5,
    "max_features": 0.15,
    "max_bins": 63,
    "early_stopping": False,
}
# Shuffling every group for every row would cost more than the forests do.
ROWS_FOR_GAINS = 50_000


@dataclass(frozen=True)
class Examples:
    """Labelled rows."""

    rows: Rows
    pathogenic: NDArray[np.bool_]
    listings: NDArray[np.int64]  # how many files give the label

    def __getitem__(self, chosen: NDArray[np.bool_]) -> "Examples":
        return Examples(self.rows[chosen], self.pathogenic[chosen], self.listings[chosen])

    def forest_weights(self) -> NDArray[np.float64]:
        """A label that several files give is surer, and a gene's many labels repeat each other."""
        protein = self.rows.protein
        weights = self.listings / np.sqrt(np.sqrt(np.bincount(protein)[protein]))
        return weights / weights.mean()  # scikit-learn draws as many rows as the weights sum to


@dataclass(frozen=True)
class Learner:
    feature_set: FeatureSet
    features: tuple[Feature, ...]
    n_built_in: int  # the rest are a user's own
    clusters: NDArray[np.int32]
    typical: NDArray[np.float32] | None  # each input's median; None leaves gaps as they are
    disease_genes_only: bool
    learns_evidence: bool
    seed: int
    jobs: int

    @property
    def forest_settings(self) -> dict[str, float | str]:
        # Among many inputs, the usual square root too seldom offers a split one of the best.
        count = len(self.features)
        offered = max(math.isqrt(count), count // 5)
        return {"n_estimators": TREES, "max_features": offered, **self.feature_set.forest}

    def for_forest(self, examples: Examples) -> NDArray[np.bool_]:
        if self.disease_genes_only:
            return in_disease_gene(examples)
        return np.ones(len(examples.rows), bool)

    def fit_change(self, examples: Examples, scans: Measurements | None) -> ChangeModel:
        effect = None
        if scans:
            effect = fit_effect(
                replace(scans, rows=self._whole(scans.rows)), self.features, self.seed
            )
        if not self.learns_evidence:
            return ChangeModel(effect)
        weights = gene_balanced_weights(examples.pathogenic, examples.rows.protein)
        examples, weights = examples[weights > 0], weights[weights > 0]
        rows = self._whole(examples.rows)
        # A constant column is never split on. PF and PA are still zero here, and stay so.
        inputs = rows.inputs * [feature.scope != "gene" for feature in self.features]
        if effect:
            inputs[:, self.features.index(EFFECT)] = effect.predict(rows)
        estimator = HistGradientBoostingClassifier(**BOOSTING, random_state=self.seed)
        with threadpool_limits(1):  # so that the order of its sums is the same on any machine
            estimator.fit(inputs, examples.pathogenic, weights)
            return ChangeModel(effect, BoostedTrees.of(estimator, inputs))

    def fit_forest(
        self,
        examples: Examples,
        change_models: Sequence[ChangeModel],
        fold_of_protein: NDArray[np.int8] | None = None,
    ) -> tuple[Scorer, RandomForestClassifier]:
        """The scorer, and scikit-learn's own forest."""
        examples = examples[self.for_forest(examples)]
        rows, pathogenic = examples.rows, examples.pathogenic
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
        inputs = Inputs(odds(own_cluster=False), change_models, fold_of_protein, self.typical)
        values = inputs.of(rows, self.features)
        weights = None
        if self.typical is not None:
            weights = examples.forest_weights()
            learned = [not feature.compute for feature in self.features]
            inputs = replace(inputs, typical=np.where(learned, medians(values), self.typical))
            values = self._borrowed(values)
        estimator = RandomForestClassifier(
            **self.forest_settings, random_state=self.seed, n_jobs=self.jobs
        )
        # Its threads can leave the warning filters empty, after which every tree prints a warning.
        with warnings.catch_warnings():
            estimator.fit(inputs.filled(values), pathogenic, weights)
        if self.feature_set.counts_own_cluster:
            inputs = replace(inputs, odds=odds(own_cluster=True))
        return Scorer(inputs, Forest.of(estimator)), estimator

    def _borrowed(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        """With a random other row's values in the gaps.

        A forest can single out the exact median, and would learn which labels go with a gap:
        proteins without a structure are mostly giants, whose labels are mostly benign.
        """
        gaps = np.isnan(values)
        whole = np.flatnonzero(~gaps.any(axis=1))
        if not len(whole):
            return values
        return np.where(
            gaps, values[np.random.default_rng(self.seed).choice(whole, len(gaps))], values
        )

    def without_own(self, rows: Rows) -> Rows:
        """With a user's own features made constant, so that nothing is learned from them."""
        inputs = rows.inputs.copy(order="K")
        inputs[:, self.n_built_in :] = 0
        return replace(rows, inputs=inputs)

    def _whole(self, rows: Rows) -> Rows:
        """As the models of the change see them. Nothing says that a user's feature is of that."""
        if self.typical is not None:
            rows = replace(rows, inputs=filled(rows.inputs, self.typical))
        return self.without_own(rows)


def in_disease_gene(examples: Examples) -> NDArray[np.bool_]:
    """A gene without a pathogenic label is unstudied at least as often as it is harmless."""
    protein = examples.rows.protein
    return np.isin(protein, protein[examples.pathogenic])


def medians(inputs: NDArray[np.float32]) -> NDArray[np.float32]:
    """A middle value of each column, which for a yes-or-no column is one of the two."""
    known = (np.sort(column[~np.isnan(column)]) for column in inputs.T)
    return np.array([one[len(one) // 2] if len(one) else 0 for one in known], np.float32)


@dataclass(frozen=True)
class Validation:
    """Each row's values from the scorer that held its fold out."""

    scorers: list[Scorer]
    inputs: NDArray[np.float32]  # with the gaps filled
    scores: NDArray[np.float64]
    evidence_scores: NDArray[np.float64] | None


def cross_validate(
    learner: Learner,
    examples: Examples,
    trusted: NDArray[np.bool_],
    fold_of_row: NDArray[np.int8],
    scans: Measurements | None,
    fold_of_protein: NDArray[np.int8] | None,
) -> Validation:
    """Score each fold by a scorer that saw neither its labels nor its proteins' scans."""
    inputs, scorers = np.empty_like(examples.rows.inputs), []
    scores, evidence_scores = np.empty((2, len(inputs)))
    for fold in tqdm(range(fold_of_row.max() + 1), "Cross-validating"):
        held_out, allowed = fold_of_row == fold, scans
        if scans and fold_of_protein is not None:
            allowed = scans[fold_of_protein[scans.rows.protein] != fold]
            if not allowed:
                raise TooFewLabelsError(
                    "The scans all fall into one fold: give scans of more proteins, or none."
                )
        fitted, rows = examples[trusted & ~held_out], examples.rows[held_out]
        scorer, _ = learner.fit_forest(fitted, [learner.fit_change(fitted, allowed)])
        inputs[held_out] = values = scorer.inputs.filled(scorer.inputs.of(rows, learner.features))
        scores[held_out] = scorer.forest.predict(values, learner.jobs)
        evidence_scores[held_out] = scorer.inputs.evidence_scores(values, rows.protein)
        scorers.append(scorer)
    return Validation(scorers, inputs, scores, evidence_scores if learner.learns_evidence else None)


def scores_without_own(
    learner: Learner,
    examples: Examples,
    trusted: NDArray[np.bool_],
    fold_of_row: NDArray[np.int8],
    validation: Validation,
) -> NDArray[np.float64]:
    """The out-of-fold scores that the same folds give without a user's own features."""
    examples = replace(examples, rows=learner.without_own(examples.rows))
    scores = np.empty(len(fold_of_row))
    for fold, scorer in enumerate(tqdm(validation.scorers, "Without your features")):
        held_out = fold_of_row == fold
        scorer, _ = learner.fit_forest(examples[trusted & ~held_out], scorer.inputs.change_models)
        inputs = scorer.inputs.of(examples.rows[held_out], learner.features)
        scores[held_out] = scorer.forest.predict(scorer.inputs.filled(inputs), learner.jobs)
    return scores


def gains(
    learner: Learner,
    validation: Validation,
    pathogenic: NDArray[np.bool_],
    fold_of_row: NDArray[np.int8],
) -> dict[str, float]:
    """By group: the AUC that is lost when its values are shuffled."""
    random = np.random.default_rng(learner.seed)
    classes = (np.flatnonzero(pathogenic), np.flatnonzero(~pathogenic))
    sample = np.concatenate([random.permutation(rows)[: ROWS_FOR_GAINS // 2] for rows in classes])
    inputs, labels, folds = validation.inputs[sample], pathogenic[sample], fold_of_row[sample]
    others, intact = random.permutation(inputs), auc(validation.scores[sample], labels) or 0
    groups = np.array([feature.group for feature in learner.features])
    lost, shuffled_scores = {}, np.empty(len(sample))
    for group in dict.fromkeys(groups.tolist()):
        shuffled = np.where(groups == group, others, inputs)
        for fold, scorer in enumerate(validation.scorers):
            inside = folds == fold
            shuffled_scores[inside] = scorer.forest.predict(shuffled[inside], learner.jobs)
        lost[group] = intact - (auc(shuffled_scores, labels) or 0)
    return lost
