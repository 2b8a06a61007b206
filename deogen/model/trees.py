"""Walking rows down decision trees: one function, interpreted for a few rows, compiled for more."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.parallel import in_chunks

# Importing numba and loading the kernel takes as long as interpreting about this many rows, in one
# call or in many. A variant is one row for each of its model's three sets of trees.
INTERPRETED_ROWS = 400

# A block and a tree fit a core's cache together. At a power of two, columns would evict each other.
BLOCK_ROWS = 1040
_ROWS_TO_FETCH = 100
_SPLITS_IN_CACHE_LINE = 8

_rows_walked = 0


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
