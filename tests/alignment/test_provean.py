import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.provean import FAMILIES, original
from deogen.alignment.alignment import Alignment
from deogen.alignment.provean import provean, provean_of_clusters, supporting_clusters
from deogen.variants.chemistry import BLOSUM62
from deogen.variants.residues import AMINO_ACIDS, GAP, decode, encode

QUERY = "MKWCHFYDEIPNQRWACHLTGVSMKEYFDNIP"
DISTANT = "MRWAHYYEELPDQKWACHLTGVSMREFFDNIP"
MIDDLE = 17
LEUCINE = AMINO_ACIDS.index("L")


def alignment(*rows, query=QUERY):
    codes = encode("".join(rows)).reshape(len(rows), len(query))
    sequences = tuple(encode(row.replace("-", "")) for row in rows)
    return Alignment(encode(query), codes, sequences, np.zeros(len(rows)))


def with_middle(sequence, residue):
    return sequence[:MIDDLE] + residue + sequence[MIDDLE + 1 :]


@pytest.mark.tools
@pytest.mark.parametrize("gene", FAMILIES)
def test_every_substitution_agrees_with_the_original_program(gene):
    expected, clusters, _ = original(FAMILIES[gene].split())
    assert len(clusters) > 1
    np.testing.assert_allclose(provean_of_clusters(clusters), expected, rtol=0, atol=0.001)


def test_without_homologs_the_query_supports_itself():
    codes = encode(QUERY)
    expected = BLOSUM62[codes, :20] - BLOSUM62[codes, codes][:, None]
    scores = provean(alignment())
    assert scores.dtype == np.float32
    np.testing.assert_array_equal(scores, expected)


def test_copies_count_within_a_cluster_and_clusters_count_equally():
    close = with_middle(QUERY, "L")
    # H to L costs 11 against H and gains 7 against L.
    expected = ((-11 + 7 + 7) / 3 - 11) / 2
    assert provean(alignment(close, close, DISTANT))[MIDDLE, LEUCINE] == pytest.approx(expected)


@pytest.mark.parametrize("relative", [QUERY, DISTANT], ids=["member", "whole cluster"])
def test_an_unknown_residue_has_no_say_at_its_position(relative):
    close = with_middle(QUERY, "L")
    without = provean(alignment(close))
    scores = provean(alignment(close, with_middle(relative, "?")))
    np.testing.assert_array_equal(scores[MIDDLE], without[MIDDLE])


def test_a_homolog_with_an_unknown_residue_still_counts_elsewhere():
    scores = provean(alignment(with_middle(QUERY, "L").replace("G", "?")))
    assert scores[MIDDLE, LEUCINE] == (-11 + 7) / 2


@pytest.mark.parametrize("query", ["U", "W", with_middle(QUERY, "U")])
def test_odd_queries_have_finite_scores(query):
    assert np.isfinite(provean(alignment("?" * len(query), query=query))).all()


ALANINES = "A" * 20


def clusters(*rows, query=ALANINES, evalues=None):
    codes = encode("".join(rows)).reshape(len(rows), len(query))
    sequences = tuple(row[row != GAP] for row in codes)
    alignment = Alignment(encode(query), codes, sequences, np.array(evalues or [0.0] * len(rows)))
    return [[decode(row) for row in cluster.rows] for cluster in supporting_clusters(alignment)]


def test_three_quarters_identity_joins_a_cluster():
    near, far = "C" * 5 + "A" * 15, "D" * 6 + "A" * 14
    assert clusters(far, near) == [[ALANINES, near], [far]]


def test_weak_and_short_hits_are_left_out():
    enough, short, unknown = "C" * 7 + "-" * 13, "D" * 6 + "-" * 14, "E" * 6 + "X" * 14
    found = clusters(enough, short, unknown, "F" * 20, evalues=[0.1, 0, 0, 0.11])
    assert found == [[ALANINES], [enough]]


def test_unknown_cells_do_not_split_a_cluster():
    first, second = "X" * 7 + "C" * 13, "C" * 13 + "X" * 7
    assert clusters(first, second) == [[ALANINES], [first, second]]


def test_only_the_thirty_best_clusters_are_kept():
    rows = [left * 10 + right * 10 for left in "CDEFGHIK" for right in "LMNPQ"]
    late_member = "-" + rows[0][1:]
    expected = [[ALANINES], [rows[0], late_member], *([row] for row in rows[1:29])]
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
    assert clusters(domain) == [[ALANINES], [domain]]
