"""Decision trees as plain arrays, and the walk down them, which is compiled for many rows.

Nodes are stored tree by tree: the root, then the two children of each split in turn. In that order
one bit a node gives a tree's shape.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from deogen.errors import DeogenError
from deogen.parallel import in_chunks

# Importing numba and loading the kernel takes as long as interpreting about this many rows, in one
# call or in many.
INTERPRETED_ROWS = 200

# A block and a tree fit a core's cache together. At a power of two, columns would evict each other.
BLOCK_ROWS = 1040
_ROWS_TO_FETCH = 100
_SPLITS_IN_CACHE_LINE = 8

# Rows are walked in bundles if there are this many, and the mean run is this long.
_ROWS_FOR_BUNDLES, _RUN_FOR_BUNDLES = 500, 5
NO_TOTALS = np.empty(0, np.uint16)

_rows_walked = 0


class DamagedTreesError(DeogenError, ValueError):
    """Stored arrays that do not describe trees."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"The model's trees are damaged ({problem}): install or train it again.")
        self.problem = problem


class Trees(NamedTuple):
    """Decision trees. The splits are numbered tree by tree, and after them the leaves likewise.

    The walks check no index, so whoever makes these arrays must.
    """

    roots: NDArray[np.uint32]  # per tree
    splits_before: NDArray[np.uint32]  # per tree, and one more: the number of all splits
    columns: NDArray[np.uint16]  # per split: twice its feature, plus one if missing values go left
    thresholds: NDArray[np.float32]  # per split, finite: a larger value goes right
    children: NDArray[np.uint32]  # per split: left, then right
    values: NDArray[np.float64]  # per node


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

    def _totals(
        self,
        inputs: ArrayLike,
        total_of_column: NDArray[np.uint16],
        jobs: int,
        run_starts: NDArray[np.intp] | None,
    ) -> NDArray[np.float64]:
        """See `walk_rows`. `run_starts` begin runs that share most features; they save time."""
        rows = np.asarray(inputs, dtype=np.float32)
        if rows.shape[1:] != (self.n_features,):
            raise ValueError(f"Expected rows of {self.n_features} features, not {rows.shape}.")
        if np.isinf(rows).any():
            raise ValueError("A feature is infinite.")
        if run_starts is not None and len(rows) >= max(
            _ROWS_FOR_BUNDLES, _RUN_FOR_BUNDLES * len(run_starts)
        ):
            from deogen.model.bundles import walk_bundles

            return walk_bundles(self._trees, len(self._levels), rows, total_of_column, run_starts)
        return walk_rows(self._trees, rows, total_of_column, jobs)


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


def walk_rows(
    trees: Trees, inputs: NDArray[np.float32], total_of_column: NDArray[np.uint16], jobs: int
) -> NDArray[np.float64]:
    """(totals, rows): sums over the trees.

    Total 0 is of each row's leaf values. The others are of its changes in value at the splits,
    each of which goes to the total of its column; with no `total_of_column`, there are none.
    Every row is summed in one order, so no result depends on its neighbours or on `jobs`.
    """
    global _rows_walked
    _rows_walked += len(inputs)
    compiled = _rows_walked > INTERPRETED_ROWS or compiled_walk.cache_info().currsize
    walk = compiled_walk() if compiled else _interpreted_walk

    def walk_block(rows: slice) -> NDArray[np.float64]:
        block = columns_of(inputs[rows].T)
        totals = np.zeros((1 + int(total_of_column.max(initial=0)), block.shape[1]))
        scratch = np.empty((4, block.shape[1]), np.uint32)
        walk(*trees, total_of_column, block, *scratch, totals)
        return totals

    return np.hstack(in_chunks(walk_block, len(inputs), jobs, BLOCK_ROWS))


@cache
def compiled_walk() -> Callable[..., float]:
    """Load the compiled walk. From then on it serves any number of rows: servers call it early."""
    from numba.extending import register_jitable

    from deogen.compiled import kernel

    register_jitable(fetch_tree)
    signature = (
        "f8(u4[::1], u4[::1], u2[::1], f4[::1], u4[::1], f8[::1],"
        " u2[::1], f4[:, ::1], u4[::1], u4[::1], u4[::1], u4[::1], f8[:, ::1])"
    )
    return kernel(signature)(_walk)


def _interpreted_walk(*arrays: Any) -> None:
    _walk(*(array.data for array in arrays))  # Python indexes memoryviews faster than arrays.


def columns_of(features: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each feature twice, missing as +inf and as -inf, so that one comparison routes any value."""
    columns = np.empty((2 * len(features), *features.shape[1:]), np.float32)
    columns[::2] = features
    np.fmax(columns[::2], -np.inf, out=columns[1::2])
    np.fmin(columns[::2], np.inf, out=columns[::2])
    return columns


def fetch_tree(arrays: Any, tree: int, explain: bool) -> float:
    """Read a tree in order, which brings it into the cache far sooner than a walk would.

    A kernel must return the result, or the compiler drops the reads.
    """
    splits_before, columns, thresholds, children, values = arrays
    total = 0.0
    for split in range(splits_before[tree], splits_before[tree + 1], _SPLITS_IN_CACHE_LINE):
        at_split = columns[split] + children[2 * split] + thresholds[split]
        at_leaf = values[len(columns) + tree + split]
        total += at_split + at_leaf + (values[split] if explain else 0.0)
    return total


def _walk(
    roots: Any,
    splits_before: Any,
    columns: Any,
    thresholds: Any,
    children: Any,
    values: Any,
    total_of_column: Any,
    block: Any,
    rows: Any,
    nodes: Any,
    reached: Any,
    leaf_of_row: Any,
    totals: Any,
) -> float:
    n_splits, n_rows, explain = len(columns), len(rows), len(total_of_column) > 0
    arrays, fetched = (splits_before, columns, thresholds, children, values), 0.0
    for tree, root in enumerate(roots):
        if n_rows > _ROWS_TO_FETCH:
            fetched += fetch_tree(arrays, tree, explain)
        for row in range(n_rows):
            rows[row] = row
            nodes[row] = leaf_of_row[row] = root
        # All rows step down one level together. The steps are independent and free of branches on
        # the data, so the processor overlaps them; it does so best in three short loops.
        n_walking = n_rows if root < n_splits else 0
        while n_walking:
            for index in range(n_walking):
                node = nodes[index]
                goes_right = block[columns[node], rows[index]] > thresholds[node]
                reached[index] = children[2 * node + goes_right]
            for index in range(n_walking if explain else 0):
                node = nodes[index]
                change = values[reached[index]] - values[node]
                totals[total_of_column[columns[node]], rows[index]] += change
            kept = 0
            for index in range(n_walking):
                row, node = rows[index], reached[index]
                rows[kept] = row
                nodes[kept] = leaf_of_row[row] = node
                kept += node < n_splits
            n_walking = kept
        for row in range(n_rows):
            totals[0, row] += values[leaf_of_row[row]]
    return fetched
