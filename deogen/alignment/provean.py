"""PROVEAN (Choi et al. 2012): how much worse a mutant aligns with the protein's homologs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deogen.alignment.alignment import Alignment
from deogen.alignment.provean_kernels import DeltaScorer
from deogen.compiled import kernel
from deogen.variants.residues import AMINO_ACIDS, UNKNOWN

MAX_EVALUE = 0.1
MIN_LENGTH = 0.3
CLUSTER_IDENTITY = 0.75
MAX_CLUSTERS = 30
_STRETCH = 128


def provean(alignment: Alignment) -> NDArray[np.float32]:
    """The (length, 20) scores of all substitutions; -2.5 or less is deleterious."""

    return provean_of_clusters(supporting_clusters(alignment))


def provean_of_clusters(clusters: Sequence[Alignment]) -> NDArray[np.float32]:
    """Average the deltas within each cluster, then over clusters.

    A homolog whose residue is unknown at a position is left out of that position's average, and
    so is a cluster of only such homologs.
    """
    query = clusters[0].query
    longest = max(len(sequence) for cluster in clusters for sequence in cluster.sequences)
    scorer = DeltaScorer(query, longest)
    total = np.zeros((len(AMINO_ACIDS), len(query)))
    voting = np.zeros(len(query), np.int64)
    for cluster in clusters:
        known = (cluster.rows != UNKNOWN) | (query == UNKNOWN)
        copies: dict[bytes, NDArray[np.int32]] = {}
        for sequence, counts in zip(cluster.sequences, known.astype(np.int32), strict=True):
            key = sequence.tobytes()
            copies[key] = copies[key] + counts if key in copies else counts
        members = np.count_nonzero(known, axis=0)
        subjects = [(np.frombuffer(key, np.uint8), counts) for key, counts in copies.items()]
        total += scorer.total(subjects) * (1 / np.maximum(members, 1))
        voting += members > 0
    return np.ascontiguousarray((total / voting).T, np.float32)


def supporting_clusters(alignment: Alignment) -> list[Alignment]:
    """The best clusters of homologs, by their best hit. The query is the first row of the first."""
    query = alignment.query
    known = np.array([np.count_nonzero(codes < UNKNOWN) for codes in alignment.sequences])
    # A ready-made alignment may cover one domain only; its rows are measured against that.
    covered = np.count_nonzero((alignment.rows != UNKNOWN).any(axis=0))
    kept = alignment[(alignment.evalues <= MAX_EVALUE) & (known > MIN_LENGTH * covered)]
    hits = Alignment(
        query, np.vstack([query, kept.rows]), (query, *kept.sequences), np.append(0, kept.evalues)
    )
    leaders = _cluster(hits.rows, np.count_nonzero(hits.rows < UNKNOWN, axis=1))
    return [hits[leaders == leader] for leader in list(dict.fromkeys(leaders))[:MAX_CLUSTERS]]


@kernel()
def _cluster(rows: NDArray[np.uint8], sizes: NDArray[np.int64]) -> NDArray[np.int64]:
    """CD-HIT's rule: longest first, each row joins the first leader that it resembles, or leads."""
    leader_of = np.arange(len(rows))
    leaders = np.empty(len(rows), np.int64)
    count = 0
    for row in np.argsort(-sizes, kind="mergesort"):
        for leader in leaders[:count]:
            if _resembles(rows, row, sizes[row], leader):
                leader_of[row] = leader
                break
        else:
            leaders[count] = row
            count += 1
    return leader_of


@kernel()
def _resembles(rows: NDArray[np.uint8], row: int, size: int, leader: int) -> bool:
    """Identity counts the row's known residues, less those that face an unknown one."""
    compared = different = 0
    for start in range(0, rows.shape[1], _STRETCH):
        # Byte counters and unsigned indexes let the compiler take a vector of cells at a time.
        compared_here = different_here = np.uint8(0)
        for column in range(np.uint64(start), np.uint64(min(start + _STRETCH, rows.shape[1]))):
            ours, theirs = rows[row, column], rows[leader, column]
            counts = (ours < UNKNOWN) & (theirs != UNKNOWN)
            compared_here = np.uint8(compared_here + counts)
            different_here = np.uint8(different_here + (counts & (ours != theirs)))
        compared += int(compared_here)
        different += int(different_here)
        if different > (1 - CLUSTER_IDENTITY) * size:
            return False
    return compared > 0 and different <= (1 - CLUSTER_IDENTITY) * compared
