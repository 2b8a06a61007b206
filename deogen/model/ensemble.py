"""Many decision trees, stored as plain arrays.

Nodes are stored tree by tree: the root, then the two children of each split in turn. In that order
one bit a node gives a tree's shape.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deogen.errors import DeogenError
from deogen.model.trees import Trees

NO_TOTALS = np.empty(0, np.uint16)


class DamagedTreesError(DeogenError, ValueError):
    """Stored arrays that do not describe trees."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"The model's trees are damaged ({problem}): install or train it again.")
        self.problem = problem


class Ensemble:
    """Trees over rows of float32 features, in which NaN is a missing value.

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
    """

    def __init__(
        self,
        n_features: NDArray,
        tree_splits: NDArray,
        split_bits: NDArray,
        columns: NDArray,
        thresholds: NDArray,
    ) -> None:
        self._arrays = {
            "n_features": n_features,
            "tree_splits": tree_splits,
            "split_bits": split_bits,
            "columns": columns,
            "thresholds": thresholds,
        }
        _check(**self._arrays)
        self.n_trees, self.n_features = len(tree_splits), int(n_features)
        self.n_leaves = self.n_trees + len(columns)
        self.n_nodes = self.n_leaves + len(columns)
        splits_before = np.r_[0, tree_splits.cumsum()].astype(np.uint32)
        roots, children = _links(split_bits, splits_before)
        self._levels = _splits_by_level(roots, children)
        splits = columns.astype(np.uint16), thresholds.copy(), children.ravel()
        self._trees = Trees(roots, splits_before, *splits, values=np.zeros(self.n_nodes))

    def arrays(self) -> dict[str, NDArray]:
        """What to store; given as keywords, they make the same trees again."""
        return dict(self._arrays)

    def _checked(self, inputs: ArrayLike) -> NDArray[np.float32]:
        rows = np.asarray(inputs, dtype=np.float32)
        if rows.shape[1:] != (self.n_features,):
            raise ValueError(f"Expected rows of {self.n_features} features, not {rows.shape}.")
        if np.isinf(rows).any():
            raise ValueError("A feature is infinite.")
        return rows


def stored_splits(
    n_features: int,
    tree_sizes: list[int],
    children: NDArray,
    feature: NDArray,
    missing_goes_left: NDArray,
    threshold: NDArray,
) -> tuple[dict[str, NDArray], NDArray, NDArray]:
    """The arrays of an `Ensemble`, and which of the given nodes are its splits and its leaves.

    The nodes come tree by tree. `children` is (nodes, 2), counts within a tree, and is 0 or less at
    a leaf.
    """
    roots = np.cumsum([0, *tree_sizes[:-1]])
    is_split = children[:, 0] > 0
    children = children + np.repeat(roots, tree_sizes)[:, None]
    levels = [roots]
    while len(level := levels[-1]):
        levels.append(children[level[is_split[level]]].ravel())
    order = np.concatenate(levels)
    order = order[np.argsort(roots.searchsorted(order, side="right"), kind="stable")]
    splits, leaves = order[is_split[order]], order[~is_split[order]]
    arrays = {
        "n_features": np.array(n_features, np.uint32),
        "tree_splits": narrowed(np.array(tree_sizes) // 2),
        "split_bits": np.packbits(is_split[order]),
        "columns": narrowed((2 * feature + missing_goes_left)[splits]),
        "thresholds": _rounded_down(threshold[splits]),
    }
    return arrays, splits, leaves


def _check(
    n_features: NDArray,
    tree_splits: NDArray,
    split_bits: NDArray,
    columns: NDArray,
    thresholds: NDArray,
) -> None:
    kinds = {array.dtype.kind for array in (n_features, tree_splits, columns)}
    if kinds != {"u"} or split_bits.dtype != np.uint8 or thresholds.dtype != np.float32:
        raise DamagedTreesError("an array has the wrong type")
    n_trees, n_splits = tree_splits.size, columns.size
    if n_features.ndim or not 0 < int(n_features) <= 2**15 or tree_splits.ndim != 1 or not n_trees:
        raise DamagedTreesError("its number of trees or features is impossible")
    if (
        not columns.shape == thresholds.shape == (n_splits,)
        or sum(tree_splits.tolist()) != n_splits
        or split_bits.shape != ((n_trees + 2 * n_splits + 7) // 8,)
    ):
        raise DamagedTreesError("its arrays differ in length")
    if int(columns.max(initial=0)) >= 2 * int(n_features) or not np.isfinite(thresholds).all():
        raise DamagedTreesError("a split is impossible")


def _links(split_bits: NDArray, splits_before: NDArray) -> tuple[NDArray, NDArray]:
    """The numbers of the roots, and of each split's two children. Every node is there once."""
    n_trees, n_splits = len(splits_before) - 1, int(splits_before[-1])
    is_split = np.unpackbits(split_bits, count=n_trees + 2 * n_splits).view(bool)
    if np.count_nonzero(is_split) != n_splits:
        raise DamagedTreesError("its nodes do not form trees")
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
        raise DamagedTreesError("some of its nodes are in no tree")
    return levels


def _rounded_down(thresholds: NDArray[np.float64]) -> NDArray[np.float32]:
    """The largest float32 not above each threshold, which parts float32 inputs in the same way.

    A split of the missing from all other values has an infinite threshold; it becomes finite.
    """
    nearest = thresholds.astype(np.float32)
    too_high = (nearest > thresholds) | np.isinf(nearest)
    return np.where(too_high, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def narrowed(counts: NDArray) -> NDArray:
    return np.ascontiguousarray(counts, np.min_scalar_type(int(counts.max(initial=0))))
