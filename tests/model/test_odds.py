import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.features.pathways import Pathways
from deogen.model.odds import learn_odds

CLUSTERS = np.array([0, 0, 1, 2, 3], np.int32)
MEMBERSHIPS = [[0, 1], [1], [0], [], [1, 2]]
PATHWAYS = Pathways(list("abc"), np.array([0, 2, 3, 4, 4, 6]), np.array([0, 1, 1, 0, 1, 2]))
LABELS = st.lists(st.tuples(st.integers(0, 4), st.integers(-1, 2), st.booleans()), min_size=1)


def log_odds(labels):
    return math.log((sum(labels) + 1) / (len(labels) - sum(labels) + 1))


@given(LABELS, st.booleans())
def test_odds_equal_a_plain_count(labels, own_cluster):
    odds = learn_odds(
        *map(np.array, zip(*labels, strict=True)), CLUSTERS, PATHWAYS, own_cluster=own_cluster
    )
    for protein, cluster in enumerate(CLUSTERS):
        seen = [row for row in labels if own_cluster or CLUSTERS[row[0]] != cluster]
        domains = [0] + [log_odds([y for _, f, y in seen if f == family]) for family in range(4)]
        assert odds.of_domain(np.arange(-1, 4), np.full(5, cluster)) == pytest.approx(domains)
        pathways = [
            log_odds([y for other, _, y in seen if pathway in MEMBERSHIPS[other]])
            for pathway in MEMBERSHIPS[protein]
        ]
        expected = np.mean(pathways) if pathways else np.nan
        found = odds.of_pathways(np.array([protein]))[0]
        assert found == pytest.approx(expected, nan_ok=True, abs=1e-6)
