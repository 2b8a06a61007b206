"""deogen's own models and their single features, as predictors."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deogen.benchmark.scorers import UNTRAINED, Method, Scorer
from deogen.features.effect import EFFECT
from deogen.features.language import FEATURES as LANGUAGE_FEATURES
from deogen.model.folds import Split
from deogen.parallel import core_count
from deogen.prediction.predictor import Predictor, load_predictor
from deogen.variants.substitution import Variants


class ModelScores(Scorer):
    """A model's score, its `effect` if it has one, and each feature that leads a group.

    A model that kept its homology folds is scored out of fold. A feature's missing values count
    as its median, so that they do not cost the other predictors rows.
    """

    def __init__(
        self, model: str | Path = "default", *, features: bool = True, jobs: int | None = None
    ) -> None:
        self._predictor, self._jobs = load_predictor(model), core_count(jobs)
        loaded = self._predictor.model
        self._out_of_fold = loaded.has_folds and loaded.card.split == Split.homology
        self._training = "out of fold" if self._out_of_fold else "its training clusters are apart"
        name = f"deogen:{loaded.name}"
        methods = [Method(name, "supervised", 1, self._training)]
        self._columns = []
        for column, feature in enumerate(loaded.features):
            if feature == EFFECT:
                method = Method(f"{name} effect", "supervised", 1, self._training)
            elif not features or feature.under or not feature.direction:
                continue
            elif feature.compute:
                method = Method(
                    f"{feature.name} ({feature.code})",
                    "unsupervised" if feature in LANGUAGE_FEATURES else "empirical",
                    feature.direction,
                    baseline=True,
                )
            else:
                title = f"{feature.name} ({feature.code}, {loaded.name})"
                method = Method(
                    title, "supervised", feature.direction, self._training, baseline=True
                )
            methods.append(method)
            self._columns.append(column)
        self.methods = methods

    def on_variants(self, variants: Variants) -> NDArray[np.float64]:
        if self._out_of_fold:
            scores = self.no_scores(len(variants))
            for rows, predictor in self._predictor.by_fold(variants):
                scores[rows] = self._scores(predictor, variants[rows])
        else:
            scores = self._scores(self._predictor, variants)
        for column in scores.T:
            if (missing := np.isnan(column)).any() and not missing.all():
                column[missing] = np.median(column[~missing])
        return scores

    def _scores(self, predictor: Predictor, variants: Variants) -> NDArray[np.float64]:
        scores = predictor.score(variants, jobs=self._jobs)
        return np.column_stack([scores.score, scores.inputs[:, self._columns]])

    def saw(self, proteins: NDArray[np.int32]) -> NDArray[np.bool_]:
        if self._out_of_fold:
            return super().saw(proteins)
        learned = np.array([method.training != UNTRAINED for method in self.methods])
        return self._predictor.saw_cluster(proteins)[:, None] & learned
