"""PROVEAN (Choi et al. 2012): how much worse a mutant aligns with the protein's homologs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from deogen.alignment.alignment import Alignment
from deogen.variants.residues import AMINO_ACIDS, UNKNOWN


def provean(alignment: Alignment) -> NDArray[np.float32]:
    """The (length, 20) scores of all substitutions; -2.5 or less is deleterious."""
    from deogen.alignment.supporting import supporting_clusters

    return provean_of_clusters(supporting_clusters(alignment))


def provean_of_clusters(clusters: Sequence[Alignment]) -> NDArray[np.float32]:
    """Average the deltas within each cluster, then over clusters.

    A homolog whose residue is unknown at a position is left out of that position's average, and
    so is a cluster of only such homologs.
    """
    from deogen.features.provean_deltas import DeltaScorer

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
