"""A fitted random forest as plain arrays, with scikit-learn's scores and treeinterpreter's reasons.

Nodes are stored tree by tree: the root, then the two children of each split in turn. In that order
one bit a node gives a tree's shape, and the class counts of its leaves give every node's value.
"""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deogen.errors import DeogenError
from deogen.model.forest_walk import Trees, walk_rows

if TYPE_CHECKING:
    from sklearn.ensemble import RandomForestClassifier

# Rows are walked in bundles if there are this many, and the mean run is this long.
_ROWS_FOR_BUNDLES, _RUN_FOR_BUNDLES = 500, 5
_NO_TOTALS = np.empty(0, np.uint16)


class DamagedForestError(DeogenError, ValueError):
    """Stored arrays that do not describe a forest."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"The model's forest is damaged ({problem}): install or train it again.")
        self.problem = problem


class Forest:
    """Scores rows of float32 features, in which NaN is a missing value.

    Parameters
    ----------
    n_features
        A single number.
    tree_splits
        The number of splits in each tree.
    split_bits
        One bit a node, packed: whether it is a split.
    columns, thresholds
        One entry a split; see `Trees`.
    leaf_counts
        (2, leaves): the benign and the pathogenic training rows in each leaf.
    """

    def __init__(
        self,
        n_features: NDArray,
        tree_splits: NDArray,
        split_bits: NDArray,
        columns: NDArray,
        thresholds: NDArray,
        leaf_counts: NDArray,
    ) -> None:
        self._arrays = {
            "n_features": n_features,
            "tree_splits": tree_splits,
            "split_bits": split_bits,
            "columns": columns,
            "thresholds": thresholds,
            "leaf_counts": leaf_counts,
        }
        _check(**self._arrays)
        self.n_trees, self.n_features = len(tree_splits), int(n_features)
        self.n_nodes = self.n_trees + 2 * len(columns)

        splits_before = np.r_[0, tree_splits.cumsum()].astype(np.uint32)
        roots, children = _links(split_bits, splits_before)
        levels = _splits_by_level(roots, children)
        values, self._depth = _pathogenic_shares(leaf_counts, children, levels), len(levels)
        self._trees = Trees(
            roots,
            splits_before,
            columns.astype(np.uint16),
            thresholds.copy(),
            children.ravel(),
            values,
        )
        self.baseline = float(values[roots].mean())

    @classmethod
    def of(cls, estimator: "RandomForestClassifier") -> "Forest":
        """Convert a forest that was fitted to two classes, the second being pathogenic."""
        if estimator.n_outputs_ != 1 or estimator.n_classes_ != 2:
            raise ValueError("The forest must be fitted to exactly two classes.")
        trees = [tree.tree_ for tree in estimator.estimators_]

        def joined(name: str) -> NDArray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        tree_sizes = [tree.node_count for tree in trees]
        roots = np.cumsum([0, *tree_sizes[:-1]])
        children = np.column_stack([joined("children_left"), joined("children_right")])
        is_split = children[:, 0] >= 0
        children += np.repeat(roots, tree_sizes)[:, None]
        levels = [roots]
        while len(level := levels[-1]):
            levels.append(children[level[is_split[level]]].ravel())
        order = np.concatenate(levels)
        order = order[np.argsort(roots.searchsorted(order, side="right"), kind="stable")]
        splits, leaves = order[is_split[order]], order[~is_split[order]]

        shares = joined("value")[:, 0]
        counts = np.rint(shares[leaves].T * joined("weighted_n_node_samples")[leaves])
        forest = cls(
            np.array(estimator.n_features_in_, np.uint32),
            _narrowed(np.array(tree_sizes) // 2),
            np.packbits(is_split[order]),
            _narrowed((2 * joined("feature") + joined("missing_go_to_left"))[splits]),
            _rounded_down(joined("threshold")[splits]),
            _narrowed(counts),
        )
        if np.abs(forest._trees.values - shares[np.r_[splits, leaves], 1]).max() > 1e-12:
            raise ValueError("The forest must be fitted without fractional weights or constraints.")
        return forest

    def arrays(self) -> dict[str, NDArray]:
        """What to store; `Forest(**arrays)` is the same forest again."""
        return dict(self._arrays)

    def predict(
        self, inputs: ArrayLike, jobs: int = 1, *, run_starts: NDArray[np.intp] | None = None
    ) -> NDArray[np.float64]:
        """The score of each row of (rows, features) `inputs`.

        `run_starts` are the first rows of runs that share most features. They save only time.
        """
        return self._means(inputs, _NO_TOTALS, jobs, run_starts)[0]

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
        means = self._means(inputs, (groups + 1).repeat(2), jobs, run_starts)
        return means[0], means[1:].T

    def _means(
        self,
        inputs: ArrayLike,
        total_of_column: NDArray[np.uint16],
        jobs: int,
        run_starts: NDArray[np.intp] | None,
    ) -> NDArray[np.float64]:
        rows = np.asarray(inputs, dtype=np.float32)
        if rows.shape[1:] != (self.n_features,):
            raise ValueError(f"Expected rows of {self.n_features} features, not {rows.shape}.")
        if np.isinf(rows).any():
            raise ValueError("A feature is infinite.")
        if run_starts is not None and len(rows) >= max(
            _ROWS_FOR_BUNDLES, _RUN_FOR_BUNDLES * len(run_starts)
        ):
            from deogen.model.forest_bundles import walk_bundles

            totals = walk_bundles(self._trees, self._depth, rows, total_of_column, run_starts)
        else:
            totals = walk_rows(self._trees, rows, total_of_column, jobs)
        return totals / self.n_trees


def _check(
    n_features: NDArray,
    tree_splits: NDArray,
    split_bits: NDArray,
    columns: NDArray,
    thresholds: NDArray,
    leaf_counts: NDArray,
) -> None:
    kinds = {array.dtype.kind for array in (n_features, tree_splits, columns, leaf_counts)}
    if kinds != {"u"} or split_bits.dtype != np.uint8 or thresholds.dtype != np.float32:
        raise DamagedForestError("an array has the wrong type")
    n_trees, n_splits = tree_splits.size, columns.size
    if n_features.ndim or not 0 < int(n_features) <= 2**15 or tree_splits.ndim != 1 or not n_trees:
        raise DamagedForestError("its number of trees or features is impossible")
    if (
        not columns.shape == thresholds.shape == (n_splits,)
        or sum(tree_splits.tolist()) != n_splits
        or leaf_counts.shape != (2, n_trees + n_splits)
        or split_bits.shape != ((n_trees + 2 * n_splits + 7) // 8,)
    ):
        raise DamagedForestError("its arrays differ in length")
    if int(columns.max(initial=0)) >= 2 * int(n_features) or not np.isfinite(thresholds).all():
        raise DamagedForestError("a split is impossible")
    if not leaf_counts.any(axis=0).all():
        raise DamagedForestError("a leaf is empty")


def _links(split_bits: NDArray, splits_before: NDArray) -> tuple[NDArray, NDArray]:
    """The numbers of the roots, and of each split's two children. Every node is there once."""
    n_trees, n_splits = len(splits_before) - 1, int(splits_before[-1])
    is_split = np.unpackbits(split_bits, count=n_trees + 2 * n_splits).view(bool)
    if np.count_nonzero(is_split) != n_splits:
        raise DamagedForestError("its nodes do not form trees")
    numbers = np.empty(len(is_split), np.uint32)
    numbers[np.flatnonzero(is_split)] = np.arange(n_splits, dtype=np.uint32)
    numbers[np.flatnonzero(~is_split)] = np.arange(n_splits, len(numbers), dtype=np.uint32)
    root_places = 2 * splits_before[:-1] + np.arange(n_trees)
    return numbers[root_places], np.delete(numbers, root_places).reshape(n_splits, 2)


def _splits_by_level(roots: NDArray, children: NDArray) -> list[NDArray]:
    levels, nodes = [], roots
    while len(splits := nodes.compress(nodes < len(children))):
        levels.append(splits)
        nodes = children.take(splits, axis=0).ravel()
    if sum(map(len, levels)) != len(children):
        raise DamagedForestError("some of its nodes are in no tree")
    return levels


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


def _rounded_down(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """The largest float32 not above each threshold, which parts float32 inputs in the same way.

    A split of the missing from all other values has an infinite threshold; it becomes finite.
    """
    nearest = thresholds.astype(np.float32)
    too_high = (nearest > thresholds) | np.isinf(nearest)
    return np.where(too_high, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def _narrowed(counts: NDArray) -> NDArray:
    return np.ascontiguousarray(counts, np.min_scalar_type(int(counts.max(initial=0))))
