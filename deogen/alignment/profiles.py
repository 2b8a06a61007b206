"""What an alignment's columns say: conservation, profiles and rates of change along a tree.

Each is an array of (length,) or (length, 20).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from deogen.alignment.alignment import Alignment, against_wild_type, entropy
from deogen.compiled import kernel
from deogen.variants.chemistry import BLOSUM62
from deogen.variants.residues import GAP, UNKNOWN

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


PAPER_EVALUE = 1e-4
CLOSE_IDENTITY = 0.6
PSEUDOCOUNTS = {"profile": 3.0, "close_profile": 1.0}

# BLOSUM62's own background, and from it P(column residue | row residue).
_BACKGROUND = (
    np.array([74, 25, 54, 54, 47, 74, 26, 68, 58, 99, 25, 45, 39, 34, 52, 57, 51, 73, 13, 32])
    / 1000
)
_SUBSTITUTES = _BACKGROUND * 2 ** (BLOSUM62[:UNKNOWN, :UNKNOWN] / 2)
_SUBSTITUTES /= _SUBSTITUTES.sum(1, keepdims=True)


@kernel()
def _tally(rows: NDArray[np.uint8], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    counts = np.zeros((rows.shape[1], GAP + 1))
    for row in range(len(rows)):
        for column in range(rows.shape[1]):
            counts[column, rows[row, column]] += weights[row]
    return counts


def _paper_counts(alignment: Alignment, floor: float) -> NDArray[np.float64]:
    kept = (np.minimum(alignment.coverage, alignment.identity) >= floor) & (
        alignment.evalues <= PAPER_EVALUE
    )
    rows = np.vstack([alignment.query, alignment.rows[kept]])
    return _tally(rows, np.ones(len(rows)))[:, :UNKNOWN]


def conservation_index(alignment: Alignment) -> NDArray[np.float64]:
    """How far each column's frequencies are from the whole alignment's (Pei and Grishin 2001)."""
    counts = _paper_counts(alignment, 0.1)
    frequencies = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    return np.linalg.norm(frequencies - counts.sum(0) / max(counts.sum(), 1), axis=1)


def log_odds_ratio(alignment: Alignment) -> NDArray[np.float64]:
    """The logit of the wild type's frequency less the mutant's, with a pseudocount of 1."""
    counts = _paper_counts(alignment, 0.3) + 1
    return -against_wild_type(
        np.log(counts / (counts.sum(1, keepdims=True) - counts)), alignment.query
    )


def _log_profile(counts: NDArray[np.float64], pseudocounts: float) -> NDArray[np.float64]:
    counts = counts + 1e-9
    total = counts.sum(1, keepdims=True)
    return np.log(
        (counts + pseudocounts * (counts / total) @ _SUBSTITUTES) / (total + pseudocounts)
    )


@kernel()
def _nearest_carriers(rows: NDArray[np.uint8], identity: NDArray[np.float64]) -> np.ndarray:
    nearest = np.zeros((rows.shape[1], GAP + 1))
    for row in range(len(rows) - 1, 0, -1):
        for column in range(rows.shape[1]):
            nearest[column, rows[row, column]] = identity[row]
    return nearest[:, :UNKNOWN]


@kernel()
def _changes(
    rows: np.ndarray, parent: np.ndarray, branch: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Changes along the tree's branches in each column, and how many an average column has."""
    observed, expected = np.zeros(rows.shape[1]), np.zeros(rows.shape[1])
    for child in range(1, len(rows)):
        below, above = rows[child], rows[parent[child]]
        for column in range(len(below)):
            known = (below[column] < UNKNOWN) & (above[column] < UNKNOWN)
            observed[column] += known & (below[column] != above[column])
            expected[column] += known * branch[child]
    return observed, expected


def _at_depth(
    tree: Tree, count: int, prefix: str, query: NDArray[np.uint8]
) -> dict[str, np.ndarray]:
    rows = tree.rows[:count]
    counts = _tally(rows, tree.weight[:count])[:, :UNKNOWN]
    profile = _log_profile(counts, PSEUDOCOUNTS[f"{prefix}profile"])
    observed, expected = _changes(rows, tree.parent, tree.branch)
    return {
        f"{prefix}profile": against_wild_type(profile, query),
        f"{prefix}entropy": entropy(_log_profile(counts, 0.01)),
        f"{prefix}diversity": np.log1p(counts.sum(1)),
        f"{prefix}rate": np.log((observed + 0.5) / (expected + 0.5)),
    }


def profile_tracks(alignment: Alignment) -> dict[str, np.ndarray]:
    """Weighted profiles and tree-aware rates, of all homologs and of the close ones."""
    tree, query = tree_of(alignment), alignment.query
    carrier = _nearest_carriers(tree.rows, tree.identity)
    carrier[query[:, None] == np.arange(UNKNOWN)] = 0
    close = int(np.count_nonzero(tree.identity >= CLOSE_IDENTITY))
    return {
        **_at_depth(tree, len(tree.rows), "", query),
        **_at_depth(tree, close, "close_", query),
        "carrier": carrier,
        "nearest_change": carrier.max(1),
    }
