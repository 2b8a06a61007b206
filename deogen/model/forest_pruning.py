"""Dropping the splits that send every row of a batch the same way.

The rows of a scan share their gene, and about a third of the splits on their paths ask about that.
"""

import numpy as np
from numpy.typing import NDArray

from deogen.compiled import kernel
from deogen.model.forest_walk import Trees, columns_of


def pruned_for(trees: Trees, inputs: NDArray[np.float32]) -> Trees:
    """Trees that lead these rows to the same leaves. They give scores, but no contributions."""
    # The plain minimum is NaN where a row's value is missing.
    extremes = [reduction.reduce(inputs) for reduction in (np.fmin, np.fmax, np.minimum)]
    columns = columns_of(np.stack(extremes))
    # Arrays of the old sizes let the leaves keep their numbers; only their starts are touched.
    pruned = Trees._make([*map(np.empty_like, trees[:-1]), trees.values])
    _prune(trees, columns.min(1), columns.max(1), pruned)
    return pruned


@kernel()
def _prune(old: Trees, lows: np.ndarray, highs: np.ndarray, new: Trees) -> None:
    roots, _, columns, thresholds, children, _ = old
    new_roots, splits_before, new_columns, new_thresholds, new_children, _ = new
    count = 0
    for tree, root in enumerate(roots):
        splits_before[tree] = first = count
        # After the root, the children of the kept splits are the queue of nodes to look at.
        link = 2 * first - 1
        while link < 2 * count:
            node = root if link < 2 * first else new_children[link]
            while node < len(columns):
                column, threshold = columns[node], thresholds[node]
                all_right = lows[column] > threshold
                if all_right != (highs[column] > threshold):
                    new_columns[count], new_thresholds[count] = column, threshold
                    new_children[2 * count] = children[2 * node]
                    new_children[2 * count + 1] = children[2 * node + 1]
                    node, count = np.uint32(count), count + 1
                    break
                node = children[2 * node + all_right]
            if link < 2 * first:
                new_roots[tree] = node
            else:
                new_children[link] = node
            link += 1
    splits_before[-1] = count
