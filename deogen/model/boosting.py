"""Gradient-boosted trees from scikit-learn, as plain arrays."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deogen.model.ensemble import NO_TOTALS, DamagedTreesError, Ensemble, stored_splits


class BoostedTrees(Ensemble):
    """The sum of one of `leaf_values` from each tree. The first tree's include the intercept."""

    def __init__(self, leaf_values: NDArray, **splits: NDArray) -> None:
        super().__init__(**splits)
        if leaf_values.shape != (self.n_leaves,) or not np.isfinite(leaf_values).all():
            raise DamagedTreesError("the leaves do not fit the splits")
        self._arrays["leaf_values"] = leaf_values
        self._trees.values[-self.n_leaves :] = leaf_values

    @classmethod
    def of(cls, estimator: Any, inputs: NDArray[np.float32]) -> Self:
        """Convert a fitted `HistGradientBoostingClassifier` or `HistGradientBoostingRegressor`.

        scikit-learn has no public view of its trees, so the result is checked on some `inputs`.
        """
        trees = [tree.nodes for (tree,) in estimator._predictors]
        nodes = np.concatenate(trees)
        nodes["value"][: len(trees[0])] += estimator._baseline_prediction.item()
        arrays, _, leaves = stored_splits(
            estimator.n_features_in_,
            list(map(len, trees)),
            np.column_stack([nodes["left"], nodes["right"]]),
            *(nodes[name] for name in ("feature_idx", "missing_go_to_left", "num_threshold")),
        )
        boosted, rows = cls(nodes["value"][leaves].astype(np.float32), **arrays), inputs[:1000]
        theirs = getattr(estimator, "decision_function", estimator.predict)(rows)
        if not np.allclose(boosted.predict(rows), theirs, rtol=0, atol=1e-4):
            raise RuntimeError("This version of scikit-learn stores its boosted trees differently.")
        return boosted

    def predict(
        self, inputs: ArrayLike, *, run_starts: NDArray[np.intp] | None = None
    ) -> NDArray[np.float64]:
        """For each row of (rows, features) `inputs`: a regressor's value, or else the log-odds."""
        return self._totals(inputs, NO_TOTALS, 1, run_starts)[0]
