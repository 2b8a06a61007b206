"""Summing many small trees over many rows, one split at a time.

Every row meets every split, which is more steps than a walk takes. But with a row's node and its
values in one byte each, the processor does 32 steps at once.
"""

import numpy as np
from numpy.typing import NDArray

from deogen.compiled import kernel
from deogen.model.trees import Trees

BLOCK_ROWS = (
    1152  # Their columns stay in the cache. At a power of two, they would evict each other.
)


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
        self.fits_bytes = max(children.max(initial=0), ranks.max(initial=0)) < 255
        self._arrays = (
            *(edges.real.astype(np.uint16), edges.imag.astype(np.float32)),
            *(trees.splits_before, trees.columns, ranks.astype(np.uint8)),
            *(children.astype(np.uint8), leaf_shift.astype(np.uint64), trees.values),
        )

    def totals(self, inputs: NDArray[np.float32]) -> NDArray[np.float64]:
        """The sum of each row's leaves, to the last bit as `walk_rows` gives it."""
        totals = np.zeros(len(inputs))
        for start in range(0, len(inputs), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            block = np.ascontiguousarray(inputs[rows].T)
            # Spare lanes up to whole vectors save every loop its slow end.
            bins = np.zeros((2 * len(block), -(-block.shape[1] // 128) * 128), np.uint8)
            _sweep(*self._arrays, block, bins, np.empty_like(bins[0]), totals[rows])
        return totals


@kernel()
def _sweep(
    edge_columns: np.ndarray,
    edges: np.ndarray,
    splits_before: np.ndarray,
    columns: np.ndarray,
    ranks: np.ndarray,
    children: np.ndarray,
    leaf_shift: np.ndarray,
    values: np.ndarray,
    block: np.ndarray,
    bins: np.ndarray,
    node_of_row: np.ndarray,
    totals: np.ndarray,
) -> None:
    for index in range(len(edges)):
        column, edge = edge_columns[index], edges[index]
        feature, gap_goes_right = column >> 1, column & 1 == 0
        for row in range(block.shape[1]):
            value = block[feature, row]
            bins[column, row] += np.uint8((value > edge) | (gap_goes_right & (value != value)))
    for tree in range(len(leaf_shift)):
        node_of_row[:] = 0
        first = splits_before[tree]
        for split in range(first, splits_before[tree + 1]):
            column, rank, here = columns[split], ranks[split], np.uint8(split - first)
            left, right = children[2 * split], children[2 * split + 1]
            for row in range(len(node_of_row)):
                node, child = node_of_row[row], right if bins[column, row] > rank else left
                node_of_row[row] = child if node == here else node
        shift = leaf_shift[tree]
        for row in range(len(totals)):
            totals[row] += values[shift + node_of_row[row]]
