"""Gradient-boosted trees from scikit-learn, as plain arrays."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deogen.model.ensemble import NO_TOTALS, DamagedTreesError, Ensemble, stored_splits
from deogen.model.trees import INTERPRETED_ROWS, walk_rows

if TYPE_CHECKING:
    from deogen.model.sweep import Sweep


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

    def predict(self, inputs: ArrayLike) -> NDArray[np.float64]:
        """For each row of (rows, features) `inputs`: a regressor's value, or else the log-odds."""
        rows = self._checked(inputs)
        if len(rows) > INTERPRETED_ROWS and self._sweep.fits_bytes:
            return self._sweep.totals(rows)
        return walk_rows(self._trees, rows, NO_TOTALS, jobs=1)[0]

    @cached_property
    def _sweep(self) -> "Sweep":
        from deogen.model.sweep import Sweep

        return Sweep(self._trees)
