import numpy as np
import pytest

from benchmarks.provean import FAMILIES, original
from deogen.alignment.alignment import Alignment
from deogen.features.provean import provean, provean_of_clusters
from deogen.variants.chemistry import BLOSUM62
from deogen.variants.residues import AMINO_ACIDS, encode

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
