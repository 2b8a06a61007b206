"""A fitted random forest, with scikit-learn's scores and treeinterpreter's contributions."""

import warnings
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deogen.errors import DeogenError
from deogen.model.ensemble import NO_TOTALS, DamagedTreesError, Ensemble, narrowed, stored_splits
from deogen.model.trees import walk_rows

if TYPE_CHECKING:
    from sklearn.ensemble import RandomForestClassifier

TOLERANCE = 1e-9
CHECKED_ROWS = 4
# Rows are walked in bundles if there are this many, and the mean run is this long.
_ROWS_FOR_BUNDLES, _RUN_FOR_BUNDLES = 500, 5


class Forest(Ensemble):
    """`leaf_counts` is (2, leaves): the benign and the pathogenic training rows in each leaf."""

    def __init__(self, leaf_counts: NDArray, **splits: NDArray) -> None:
        super().__init__(**splits)
        if leaf_counts.dtype.kind != "u" or leaf_counts.shape != (2, self.n_leaves):
            raise DamagedTreesError("the leaves do not fit the splits")
        if not leaf_counts.any(axis=0).all():
            raise DamagedTreesError("a leaf is empty")
        self._arrays["leaf_counts"], trees = leaf_counts, self._trees
        values = _pathogenic_shares(leaf_counts, trees.children.reshape(-1, 2), self._levels)
        self._trees = trees._replace(values=values)
        self.baseline = float(values[trees.roots].mean())

    @classmethod
    def of(cls, estimator: "RandomForestClassifier") -> "Forest":
        """Convert a forest that was fitted to two classes, the second being pathogenic."""
        if estimator.n_outputs_ != 1 or estimator.n_classes_ != 2:
            raise ValueError("The forest must be fitted to exactly two classes.")
        trees = [tree.tree_ for tree in estimator.estimators_]

        def joined(name: str) -> NDArray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        arrays, splits, leaves = stored_splits(
            estimator.n_features_in_,
            [tree.node_count for tree in trees],
            np.column_stack([joined("children_left"), joined("children_right")]),
            *map(joined, ("feature", "missing_go_to_left", "threshold")),
        )
        shares = joined("value")[:, 0]
        counts = np.rint(shares[leaves].T * joined("weighted_n_node_samples")[leaves])
        forest = cls(narrowed(counts), **arrays)
        if np.abs(forest._trees.values - shares[np.r_[splits, leaves], 1]).max() > 1e-12:
            raise ValueError("The forest must be fitted without fractional weights or constraints.")
        return forest

    def predict(
        self, inputs: ArrayLike, jobs: int = 1, *, run_starts: NDArray[np.intp] | None = None
    ) -> NDArray[np.float64]:
        """The score of each row of (rows, features) `inputs`.

        `run_starts` are the first rows of runs that share most features. They save only time.
        """
        return self._totals(inputs, NO_TOTALS, jobs, run_starts)[0] / self.n_trees

    def explain(
        self,
        inputs: ArrayLike,
        group_of_feature: ArrayLike,
        jobs: int = 1,
        *,
        run_starts: NDArray[np.intp] | None = None,
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The scores, and (rows, groups) contributions that add up to each score less `baseline`.

        `group_of_feature` numbers the groups from zero.
        """
        groups = np.asarray(group_of_feature).astype(np.uint16)
        if groups.shape != (self.n_features,) or (groups != group_of_feature).any():
            raise ValueError(f"Expected a group number for each of {self.n_features} features.")
        means = self._totals(inputs, (groups + 1).repeat(2), jobs, run_starts) / self.n_trees
        return means[0], means[1:].T

    def _totals(
        self,
        inputs: ArrayLike,
        total_of_column: NDArray[np.uint16],
        jobs: int,
        run_starts: NDArray[np.intp] | None,
    ) -> NDArray[np.float64]:
        """See `walk_rows`. `run_starts` begin runs that share most features; they save time."""
        rows = self._checked(inputs)
        if run_starts is not None and len(rows) >= max(
            _ROWS_FOR_BUNDLES, _RUN_FOR_BUNDLES * len(run_starts)
        ):
            from deogen.model.bundles import walk_bundles

            return walk_bundles(self._trees, len(self._levels), rows, total_of_column, run_starts)
        return walk_rows(self._trees, rows, total_of_column, jobs)


def _pathogenic_shares(
    leaf_counts: NDArray, children: NDArray, levels: list[NDArray]
) -> NDArray[np.float64]:
    n_splits = len(children)
    counts = np.empty((n_splits + leaf_counts.shape[1], 2), np.uint32)
    benign, pathogenic = counts.T
    benign[n_splits:], pathogenic[n_splits:] = leaf_counts
    both = counts.view(np.uint64).ravel()  # One addition sums both classes.
    for splits in reversed(levels):
        left, right = both.take(children.take(splits, axis=0)).T
        both.put(splits, left + right)
    return pathogenic / (benign + pathogenic)


class ExplanationMismatchError(DeogenError):
    """A forest whose numbers are not treeinterpreter's."""

    def __init__(self, difference: float) -> None:
        super().__init__(
            f"The forest differs from treeinterpreter by {difference:.1e}, so no model was "
            "written: please report this with your versions of scikit-learn and NumPy."
        )
        self.difference = difference


def check_against_treeinterpreter(
    estimator: "RandomForestClassifier", forest: Forest, inputs: NDArray[np.float32]
) -> float:
    """Compare a few rows of `inputs`, as they are and with gaps; give the largest difference."""
    rows = inputs[np.linspace(0, len(inputs) - 1, CHECKED_ROWS).astype(int)]
    gaps = np.indices(rows.shape).sum(axis=0) % CHECKED_ROWS == 0  # Each feature in one row.
    rows = np.vstack([rows, np.where(gaps, np.nan, rows)])

    scores, contributions = forest.explain(rows, np.arange(forest.n_features))
    ours = np.column_stack([scores, np.full(len(rows), forest.baseline), contributions])
    difference = float(np.abs(ours - np.column_stack(treeinterpreter(estimator, rows))).max())
    if not difference <= TOLERANCE:
        raise ExplanationMismatchError(difference)
    return difference


def treeinterpreter(
    estimator: "RandomForestClassifier", inputs: NDArray[np.float32]
) -> list[NDArray[np.float64]]:
    """treeinterpreter's scores, baselines and contributions for the pathogenic class."""
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # from distutils
        from treeinterpreter.treeinterpreter import predict

    return [by_class[..., 1] for by_class in predict(estimator, inputs)]
