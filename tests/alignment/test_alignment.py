import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.alignment.alignment import Alignment
from deogen.alignment.clusters import components, linked
from deogen.alignment.database import Database
from deogen.alignment.hits import hit_alignment, read_hits
from deogen.alignment.mammals import family_alignment
from deogen.alignment.tree import tree_of
from deogen.features.atlas import shipped_atlas
from deogen.features.build.searching import database_file, hits_file, search
from deogen.features.build.workspace import Workspace
from deogen.features.provean import provean
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS, decode, encode
from tests.examples import RAS, aligned


def placed(folder, query, target, query_start, target_start, cigar):
    Database.write(folder / "db.fasta", ["MW", target])
    hit = {"target": 1, "evalue": 0.0, "qstart": query_start, "tstart": target_start}
    hits = pd.DataFrame([hit | {"cigar": cigar}])
    return hit_alignment(encode(query), hits, Database(folder / "db.fasta"))


def test_coverage_and_identity_ignore_gaps_and_unknown_residues():
    alignment = aligned("ACDEF", "ACW-?")
    assert (alignment.coverage[0], alignment.identity[0]) == (3 / 5, 2 / 3)


def test_merging_drops_copies_and_the_query_and_puts_the_best_first():
    parts = [aligned("ACDEF", "AWWEF", "ACDEF"), aligned("ACDEF", "ACDEY", "AWWEF")]
    merged = Alignment.merged(encode("ACDEF"), parts)
    assert list(map(decode, merged.rows)) == ["ACDEY", "AWWEF"]


@given(st.lists(st.text(AMINO_ACIDS + "X-", min_size=4, max_size=4), max_size=5))
def test_an_alignment_survives_being_saved(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("saved") / "one.npz"
    aligned("ACDE", *rows).save(path)
    loaded = Alignment.load(path)
    assert list(map(decode, loaded.rows)) == rows
    assert list(map(decode, loaded.sequences)) == [row.replace("-", "") for row in rows]


def test_a_hit_follows_its_cigar(tmp_path):
    alignment = placed(tmp_path, "AACDEFGHKK", "MCDGWWH", 3, 2, "2M2I1M2D1M")
    assert decode(alignment.rows[0]) == "--CD--GH--"


def test_a_fragment_does_not_make_changes_beyond_its_ends_look_harmless(tmp_path):
    fragment = placed(tmp_path, RAS, RAS[80:160], 81, 1, "80M")
    assert decode(fragment.rows[0]) == "X" * 80 + RAS[80:160] + "X" * 29
    np.testing.assert_array_equal(provean(fragment)[:60], provean(aligned(RAS))[:60])


def test_a_family_on_another_isoform_moves_onto_the_canonical_numbering():
    human = RAS[:60] + RAS[100:]
    mouse = human[:120] + "W" + human[121:]
    row = decode(family_alignment(RAS, [human, mouse]).rows[0])
    assert (row[160], row[20:50], row[65:95]) == ("W", RAS[20:50], "X" * 30)


def test_near_copies_share_their_weight_and_hang_together():
    distant = "".join("W" if index % 2 else letter for index, letter in enumerate(RAS))
    tree = tree_of(aligned(RAS, distant, "A" + distant[1:]))
    assert tree.parent.tolist() == [0, 0, 1]
    assert tree.weight == pytest.approx([1, 0.5, 0.5], abs=0.02)


def test_a_link_needs_a_quarter_of_the_shorter_protein():
    rows = [RAS[:size] + "W" * (len(RAS) - size) for size in (47, 48)]
    assert linked(aligned(RAS, *rows, RAS[:20].ljust(len(RAS), "-"))).tolist() == [0, 1, 1]


def test_clusters_follow_chains_of_links():
    assert components(np.array([[0, 3], [4, 3]]), 5).tolist() == [0, 1, 2, 0, 0]


@pytest.mark.parametrize(
    "pair",
    [("P01112", "P01116"), ("P04637", "O15350"), ("P36897", "P37173"), ("P68871", "P69905")],
)
def test_well_known_paralogues_share_a_shipped_cluster(pair):
    first, second = (shipped_atlas().clusters[human_proteome().index_of[name]] for name in pair)
    assert first == second


@pytest.mark.tools
def test_no_link_that_a_new_search_finds_leaves_its_shipped_cluster(tmp_path):
    proteome, clusters = human_proteome(), shipped_atlas().clusters
    queries = [proteome[index] for index in range(7, len(proteome), 400)]
    work = Workspace(tmp_path)
    (tmp_path / "unused.fasta").write_text(f">any\n{queries[0].sequence}\n")
    search(work, queries, [range(len(queries))], [tmp_path / "unused.fasta"], 2, None)
    database, n_links = Database(database_file(work, "human")), 0
    for index, hits in read_hits(hits_file(work, "human", 0)).items():
        alignment = hit_alignment(encode(proteome[index].sequence), hits, database)
        relatives = hits["target"][linked(alignment)].to_numpy()
        assert (clusters[relatives] == clusters[index]).all()
        n_links += len(relatives) - 1
    assert n_links > 100
