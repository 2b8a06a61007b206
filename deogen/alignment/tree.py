"""A rough tree over an alignment's rows, and sequence weights from the same distances."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deogen.alignment.alignment import Alignment
from deogen.compiled import kernel
from deogen.variants.residues import UNKNOWN

# Rows nearer than this share their weight, in proportion to how near they are.
NEIGHBOURHOOD = 0.3
# Distances count this many more columns, as unlike: a short overlap then proves no kinship.
_DOUBT = 2


@dataclass(frozen=True)
class Tree:
    """The query (row 0) and its homologs by falling identity, each under the nearest before it."""

    rows: NDArray[np.uint8]
    identity: NDArray[np.float64]
    parent: NDArray[np.int64]
    branch: NDArray[np.float64]  # the share of residues that differ from the parent's
    weight: NDArray[np.float64]


def tree_of(alignment: Alignment) -> Tree:
    aligned = alignment.coverage * len(alignment.query)
    identity = alignment.identity * aligned / (aligned + _DOUBT)
    order = np.argsort(-identity, kind="stable")
    rows = np.vstack([alignment.query, alignment.rows[order]])
    return Tree(rows, np.r_[1, identity[order]], *_relate(rows))


@kernel(error_model="numpy")
def _relate(rows: NDArray[np.uint8]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, length = rows.shape
    known = (rows < UNKNOWN).astype(np.uint8)
    sizes = known.sum(1)
    parent, branch, crowd = np.zeros(count, np.int64), np.zeros(count), np.ones(count)
    for child in range(1, count):
        nearest = np.inf
        for other in range(child):
            a, b, known_a, known_b = rows[child], rows[other], known[child], known[other]
            shared = unlike = np.uint16(0)
            for column in range(length):
                both = np.uint8(known_a[column] & known_b[column])
                shared = np.uint16(shared + both)
                unlike = np.uint16(unlike + np.uint8(both & (a[column] != b[column])))
            distance = (unlike + _DOUBT) / (shared + _DOUBT)
            closeness = max(0.0, 1 - distance / NEIGHBOURHOOD)
            crowd[child] += closeness * shared / max(sizes[child], 1)
            crowd[other] += closeness * shared / max(sizes[other], 1)
            if distance < nearest and (other == 0 or 2 * shared >= sizes[child]):
                nearest, parent[child], branch[child] = (
                    distance,
                    other,
                    unlike / max(int(shared), 1),
                )
    return parent, branch, 1 / crowd
