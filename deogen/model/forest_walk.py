"""Walking rows down decision trees: one function, interpreted for a few rows, compiled for more."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Importing numba and loading the kernel takes as long as interpreting about this many rows.
INTERPRETED_ROWS = 100

# A block and a tree fit a core's cache together. At a power of two, columns would evict each other.
BLOCK_ROWS = 1040
_SPLITS_IN_CACHE_LINE = 8


class Trees(NamedTuple):
    """Decision trees. The splits are numbered tree by tree, and after them the leaves likewise.

    The walk checks no index, so whoever makes these arrays must.
    """

    roots: NDArray[np.uint32]  # per tree
    splits_before: NDArray[np.uint32]  # per tree, and one more: the number of all splits
    columns: NDArray[np.uint16]  # per split: twice its feature, plus one if missing values go left
    thresholds: NDArray[np.float32]  # per split, finite: a larger value goes right
    children: NDArray[np.uint32]  # per split: left, then right
    values: NDArray[np.float64]  # per node

    def walk(
        self, inputs: NDArray[np.float32], group_of_feature: NDArray[np.uint16] | None, jobs: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Sums over the trees: of each row's leaf values, and of its changes in value by group.

        Every row is summed in one order, so no result depends on its neighbours or on `jobs`.
        """
        groups = np.empty(0, np.uint16) if group_of_feature is None else group_of_feature.repeat(2)
        sums = np.zeros(len(inputs))
        changes = np.zeros((len(inputs), int(groups.max()) + 1 if len(groups) else 0))
        compiled = len(inputs) > INTERPRETED_ROWS or compiled_walk.cache_info().currsize
        walk = compiled_walk() if compiled else _interpreted_walk

        def walk_block(start: int) -> None:
            rows = slice(start, start + BLOCK_ROWS)
            scratch = np.empty((2, len(sums[rows])), np.uint32)
            walk(*self, groups, columns_of(inputs[rows]), *scratch, sums[rows], changes[rows])

        starts = range(0, len(inputs), BLOCK_ROWS)
        if jobs > 1 and len(starts) > 1:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(jobs) as pool:
                list(pool.map(walk_block, starts))
        else:
            for start in starts:
                walk_block(start)
        return sums, changes


@cache
def compiled_walk() -> Callable[..., float]:
    """Load the compiled walk. From then on it serves any number of rows: servers call it early."""
    from deogen.compiled import kernel

    signature = (
        "f8(u4[::1], u4[::1], u2[::1], f4[::1], u4[::1], f8[::1],"
        " u2[::1], f4[:, ::1], u4[::1], u4[::1], f8[::1], f8[:, ::1])"
    )
    return kernel(signature)(_walk)


def _interpreted_walk(*arrays: Any) -> None:
    _walk(*(array.data for array in arrays))  # Python indexes memoryviews faster than arrays.


def columns_of(inputs: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each feature twice, missing as +inf and as -inf, so that one comparison routes any value."""
    columns = np.empty((2 * inputs.shape[1], len(inputs)), np.float32)
    columns[::2] = inputs.T
    np.fmax(columns[::2], -np.inf, out=columns[1::2])
    np.fmin(columns[::2], np.inf, out=columns[::2])
    return columns


def _walk(
    roots: Any,
    splits_before: Any,
    columns: Any,
    thresholds: Any,
    children: Any,
    values: Any,
    group_of_column: Any,
    block: Any,
    node_of_row: Any,
    walking: Any,
    sums: Any,
    changes: Any,
) -> float:
    n_splits, n_rows, explain = len(columns), len(sums), len(group_of_column) > 0
    fetched = 0.0  # Returned only so that the compiler keeps the reads.
    for tree, root in enumerate(roots):
        if n_rows > INTERPRETED_ROWS:
            # Reading the tree in order brings it into the cache far sooner than the walk would.
            for split in range(splits_before[tree], splits_before[tree + 1], _SPLITS_IN_CACHE_LINE):
                at_split = columns[split] + children[2 * split] + thresholds[split]
                at_leaf = values[n_splits + tree + split]
                fetched += at_split + at_leaf + (values[split] if explain else 0.0)

        # All rows step down one level together. The steps are independent and free of branches on
        # the data, so the processor overlaps them and mispredicts none.
        for row in range(n_rows):
            node_of_row[row] = root
            walking[row] = row
        n_walking = n_rows if root < n_splits else 0
        while n_walking:
            kept = 0
            for index in range(n_walking):
                row = walking[index]
                node = node_of_row[row]
                column = columns[node]
                child = children[2 * node + (block[column, row] > thresholds[node])]
                if explain:
                    changes[row, group_of_column[column]] += values[child] - values[node]
                node_of_row[row] = child
                walking[kept] = row
                kept += child < n_splits
            n_walking = kept
        for row in range(n_rows):
            sums[row] += values[node_of_row[row]]
    return fetched
