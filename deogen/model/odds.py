"""PF and PA: the log-odds that a training variant in a Pfam family, or a pathway, is harmful."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from deogen.features.domains import OUTSIDE_DOMAINS
from deogen.features.pathways import Pathways
from deogen.features.sites import by_protein

ANY_CLUSTER = -1


class Odds(NamedTuple):
    """Log-odds by family and by protein.

    A key joins a family and a cluster. Its value leaves that cluster's labels out; the family's
    key with `ANY_CLUSTER` counts them all.
    """

    domain_keys: NDArray[np.int64]
    domain_odds: NDArray[np.float32]
    pathway_odds: NDArray[np.float32]

    def of_domain(self, family: NDArray[np.int32], cluster: NDArray[np.int32]) -> np.ndarray:
        odds = np.zeros(len(family), np.float32)
        for key in (_key(family, ANY_CLUSTER), _key(family, cluster)):
            place, found = look_up(self.domain_keys, key)
            odds[found] = self.domain_odds[place[found]]
        return odds

    def of_pathways(self, protein: NDArray[np.int32]) -> NDArray[np.float32]:
        return by_protein(self.pathway_odds, protein)


def look_up(sorted_keys: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, NDArray[np.bool_]]:
    """Where each key stands in `sorted_keys`, and whether it is there at all."""
    place = sorted_keys.searchsorted(keys)
    found = place < len(sorted_keys)
    found[found] = sorted_keys[place[found]] == keys[found]
    return place, found


def learn_odds(
    protein: NDArray[np.int32],
    family: NDArray[np.int32],
    pathogenic: NDArray[np.bool_],
    clusters: NDArray[np.int32],
    pathways: Pathways,
    *,
    own_cluster: bool,
) -> Odds:
    """Count labels. Without `own_cluster`, no value for a protein counts its cluster's labels."""
    classes = np.stack([pathogenic, ~pathogenic])
    inside = family != OUTSIDE_DOMAINS
    counts, family = classes[:, inside], family[inside]
    keys, odds = _key(family, ANY_CLUSTER), _totals(family, counts)
    if not own_cluster:
        own = _key(family, clusters[protein[inside]])
        keys, odds = np.r_[keys, own], np.c_[odds, odds - _totals(own, counts)]
    keys, first = np.unique(keys, return_index=True)

    member = np.repeat(np.arange(len(clusters)), np.diff(pathways.offsets))
    counts = np.stack([np.bincount(protein, row, len(clusters))[member] for row in classes])
    totals = _totals(pathways.members, counts)
    if not own_cluster:
        totals -= _totals(_key(pathways.members, clusters[member]), counts)
    sizes = np.diff(pathways.offsets)
    means = np.bincount(member, _log_odds(totals), len(clusters)) / np.where(sizes, sizes, np.nan)
    return Odds(keys, _log_odds(odds[:, first]), means.astype(np.float32))


def _key(entry: np.ndarray, cluster: np.ndarray | int) -> NDArray[np.int64]:
    return (entry.astype(np.int64) << 32) + cluster


def _totals(groups: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """For each row, the (harmful, neutral) counts of its whole group."""
    group = np.unique(groups, return_inverse=True)[1]
    return np.stack([np.bincount(group, row)[group] for row in counts])


def _log_odds(counts: np.ndarray) -> NDArray[np.float32]:
    return np.log((counts[0] + 1) / (counts[1] + 1)).astype(np.float32)
