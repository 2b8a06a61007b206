"""Homology clusters: the groups of proteins that cross-validation must keep together."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from deogen.alignment.alignment import Alignment

LINK_IDENTITY = 0.25
LINK_EVALUE = 1e-3


def linked(alignment: Alignment) -> NDArray[np.bool_]:
    """Which rows are significant hits, identical over a quarter of the shorter protein."""
    identical = np.count_nonzero(alignment.rows == alignment.query, axis=1)
    shorter = np.minimum([len(sequence) for sequence in alignment.sequences], len(alignment.query))
    return (identical >= LINK_IDENTITY * shorter) & (alignment.evalues <= LINK_EVALUE)


def components(links: NDArray[np.integer], count: int) -> NDArray[np.int32]:
    """The cluster of each of `count` proteins, given (links, 2) pairs of their indexes."""
    graph = coo_array((np.ones(len(links), bool), tuple(links.T)), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(np.int32)
