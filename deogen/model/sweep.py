"""Summing many small trees over many rows, one split at a time.

Every row meets every split, which is more steps than a walk takes. But with a row's node and its
values in one byte each, the processor does 32 steps at once.
"""

import numpy as np
from numpy.typing import NDArray

from deogen.compiled import kernel
from deogen.model.trees import Trees

# Their columns stay in the cache. At a power of two, they would evict each other.
BLOCK_ROWS = 1152
_EDGES_IN_PASS = 8
_TOP = 255  # the bin of a missing value that goes right


class Sweep:
    """Within a tree, the splits are numbered first and then the leaves."""

    def __init__(self, trees: Trees) -> None:
        n_splits, before = len(trees.columns), trees.splits_before.astype(np.int64)
        sizes = np.diff(before)
        first_leaf = n_splits + before[:-1] + np.arange(len(sizes))
        leaf_shift, tree = first_leaf - sizes, np.arange(len(sizes)).repeat(2 * sizes)
        is_split = trees.children < n_splits
        children = trees.children - np.where(is_split, before[tree], leaf_shift[tree])
        # A value's bin is the number of its column's thresholds that it exceeds.
        # Complex numbers sort as pairs, and far sooner than rows do.
        edges, edge = np.unique(trees.columns + 1j * trees.thresholds, return_inverse=True)
        ranks = edge - edges.real.searchsorted(trees.columns)
        self.fits_bytes = max(children.max(initial=0), ranks.max(initial=0)) < _TOP
        self._edges = _in_passes(edges)
        numbers = np.arange(n_splits) - before[tree[::2]]
        in_bytes = (
            part.astype(np.uint8) for part in (ranks, numbers, children[::2], children[1::2])
        )
        splits = trees.columns, *in_bytes
        self._trees = trees.splits_before, splits, leaf_shift.astype(np.uint64)
        self._values = trees.values

    def totals(self, inputs: NDArray[np.float32]) -> NDArray[np.float64]:
        """The sum of each row's leaves, to the last bit as `walk_rows` gives it."""
        totals = np.zeros(len(inputs))
        for start in range(0, len(inputs), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            block = np.ascontiguousarray(inputs[rows].T)
            # Spare lanes up to whole vectors save every loop its slow end.
            bins = np.zeros((2 * len(block), -(-block.shape[1] // 128) * 128), np.uint8)
            _bin(*self._edges, block, bins)
            _sweep(*self._trees, self._values, bins, totals[rows])
        return totals


def _in_passes(edges: NDArray[np.complex128]) -> tuple[NDArray[np.uint16], NDArray[np.float32]]:
    """Sorted edges in rows of one column each, filled up with some that no value exceeds."""
    place = (np.arange(len(edges)) - edges.real.searchsorted(edges.real)) % _EDGES_IN_PASS
    columns = edges.real[place == 0].astype(np.uint16)
    thresholds = np.full((len(columns), _EDGES_IN_PASS), np.inf, np.float32)
    thresholds[np.cumsum(place == 0) - 1, place] = edges.imag
    return columns, thresholds


@kernel()
def _bin(columns: np.ndarray, edges: np.ndarray, block: np.ndarray, bins: np.ndarray) -> None:
    """Each row of `edges` belongs to one of `columns`, and is compared in one pass."""
    counts = np.zeros(block.shape[1], np.int32)
    for index, column in enumerate(columns):
        values, some = block[column >> 1], edges[index]
        for row in range(len(values)):
            count = counts[row]
            for edge in range(_EDGES_IN_PASS):
                count = np.int32(count + np.int32(values[row] > some[edge]))
            counts[row] = count
        if index + 1 == len(columns) or columns[index + 1] != column:
            of_gap = np.int32(0 if column & 1 else _TOP)
            for row in range(len(values)):
                bins[column, row] = counts[row] if values[row] == values[row] else of_gap
            counts[:] = 0


@kernel()
def _sweep(
    splits_before: np.ndarray,
    splits: tuple[np.ndarray, ...],
    leaf_shift: np.ndarray,
    values: np.ndarray,
    bins: np.ndarray,
    totals: np.ndarray,
) -> None:
    node_of_row = np.empty_like(bins[0])
    for tree in range(len(leaf_shift)):
        node_of_row[:] = 0
        last = np.int64(splits_before[tree + 1]) - 1
        # Three splits in a pass, while a row's node is in a register. To repeat one is harmless.
        for index in range(np.int64(splits_before[tree]), last + 1, 3):
            first = _read(splits, index)
            second = _read(splits, min(index + 1, last))
            third = _read(splits, min(index + 2, last))
            for row in range(len(node_of_row)):
                node = _step(first, bins, row, node_of_row[row])
                node_of_row[row] = _step(third, bins, row, _step(second, bins, row, node))
        shift = leaf_shift[tree]
        for row in range(len(totals)):
            totals[row] += values[shift + node_of_row[row]]


@kernel(inline="always")
def _read(splits: tuple[np.ndarray, ...], index: int) -> tuple[np.integer, ...]:
    columns, ranks, numbers, lefts, rights = splits
    return columns[index], ranks[index], numbers[index], lefts[index], rights[index]


@kernel(inline="always")
def _step(
    split: tuple[np.integer, ...], bins: np.ndarray, row: int, node: np.integer
) -> np.integer:
    column, rank, number, left, right = split
    child = right if bins[column, row] > rank else left
    return child if node == number else node
