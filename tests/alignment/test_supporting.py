import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from deogen.alignment.alignment import Alignment
from deogen.alignment.supporting import supporting_clusters
from deogen.variants.residues import GAP, decode, encode

QUERY = "A" * 20


def clusters(*rows, query=QUERY, evalues=None):
    codes = encode("".join(rows)).reshape(len(rows), len(query))
    sequences = tuple(row[row != GAP] for row in codes)
    alignment = Alignment(encode(query), codes, sequences, np.array(evalues or [0.0] * len(rows)))
    return [[decode(row) for row in cluster.rows] for cluster in supporting_clusters(alignment)]


def test_three_quarters_identity_joins_a_cluster():
    near, far = "C" * 5 + "A" * 15, "D" * 6 + "A" * 14
    assert clusters(far, near) == [[QUERY, near], [far]]


def test_weak_and_short_hits_are_left_out():
    enough, short, unknown = "C" * 7 + "-" * 13, "D" * 6 + "-" * 14, "E" * 6 + "X" * 14
    found = clusters(enough, short, unknown, "F" * 20, evalues=[0.1, 0, 0, 0.11])
    assert found == [[QUERY], [enough]]


def test_unknown_cells_do_not_split_a_cluster():
    first, second = "X" * 7 + "C" * 13, "C" * 13 + "X" * 7
    assert clusters(first, second) == [[QUERY], [first, second]]


def test_only_the_thirty_best_clusters_are_kept():
    rows = [left * 10 + right * 10 for left in "CDEFGHIK" for right in "LMNPQ"]
    late_member = "-" + rows[0][1:]
    expected = [[QUERY], [rows[0], late_member], *([row] for row in rows[1:29])]
    assert clusters(*rows, late_member) == expected


@given(st.integers(0, 2**32), st.integers(10, 700))
def test_clusters_follow_the_greedy_rule(seed, length):
    random = np.random.default_rng(seed)
    rates = random.uniform(0, 0.5, (12, 1))
    changes = random.choice(list("CCX-"), (12, length))
    rows = ["".join(row) for row in np.where(random.random((12, length)) < rates, changes, "A")]
    rows = ["A" * length] * 2 + [row for row in rows if sum(map(row.count, "AC")) > 0.3 * length]

    def resembles(row, leader):
        same = [a == b for a, b in zip(row, leader, strict=True) if a in "AC" and b != "X"]
        return bool(same) and sum(same) >= 0.75 * len(same)

    expected = {}
    for row in sorted(rows, key=lambda row: row.count("X") + row.count("-")):
        leader = next((leader for leader in expected if resembles(row, leader)), row)
        expected.setdefault(leader, []).append(row)
    found = clusters(*rows[1:], query=rows[0])
    assert sorted(map(sorted, found)) == sorted(map(sorted, expected.values()))


def test_an_alignment_of_one_domain_still_supports_it():
    domain = "C" * 5 + "X" * 15
    assert clusters(domain) == [[QUERY], [domain]]
