import subprocess

import numpy as np
import pandas as pd
import pytest

from deogen.alignment.provean import provean
from deogen.build import alignments, mmseqs
from deogen.build.alignments import components, database_file, hits_file, linked, search
from deogen.build.mammals import family_alignment
from deogen.build.mmseqs import Database, hit_alignment, read_hits
from deogen.build.workspace import Workspace
from deogen.features.atlas import shipped_atlas
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS, decode, encode
from tests.examples import RAS, aligned

PROTEINS = [human_proteome()[name] for name in ("P01112", "P68871", "P01308")]


@pytest.fixture(scope="module")
def homologs(tmp_path_factory):
    """HRAS has 590 near and 110 far relatives, which is more than the 600 candidates."""
    path, random = tmp_path_factory.mktemp("homologs") / "db.fasta", np.random.default_rng(0)
    copies = [(0, 0.1)] * 590 + [(0, 0.45)] * 110 + [(1, 0.3), (2, 0.3)] * 10
    with path.open("w") as file:
        for index, share in random.permutation(copies):
            letters = np.array(list(PROTEINS[int(index)].sequence))
            changed = random.random(len(letters)) < share
            letters[changed] = random.choice(list(AMINO_ACIDS), changed.sum())
            file.write(f">copy\n{''.join(letters)}\n")
    return path


def read(*tables):
    hits = pd.concat(pd.read_csv(table, sep="\t", names=mmseqs.HIT_COLUMNS) for table in tables)
    return hits.set_index(["query", "target"]).sort_index()


@pytest.mark.tools
@pytest.mark.parametrize("shards", [1, 3])
def test_shards_and_batches_give_the_hits_of_easy_search(homologs, tmp_path, monkeypatch, shards):
    monkeypatch.setattr(alignments, "SHARD_RESIDUES", 140_000 // shards)
    monkeypatch.setattr(alignments, "DATABASES", {"homologs": ()})
    work = Workspace(tmp_path)
    alignments.search(work, PROTEINS, [range(1), range(1, 3)], [homologs], 2, None)
    assert len(list(tmp_path.glob("search/homologs-candidates-*"))) == shards
    ours = read(*(alignments.hits_file(work, "homologs", batch) for batch in (0, 1)))

    files = "search/queries.fasta", "search/homologs.fasta", "whole.tsv", "scratch"
    options = *mmseqs.SETTINGS, "-a", "--format-output", ",".join(mmseqs.HIT_COLUMNS)
    subprocess.run(["mmseqs", "easy-search", *files, *options], cwd=tmp_path, check=True)
    whole = read(tmp_path / "whole.tsv")
    # Some versions of MMseqs2 add a chance hit.
    assert sorted(ours.groupby("query").size()) == pytest.approx([10, 10, 600], abs=1)
    # Candidates that tie for the 600th place may differ between shards.
    shared = ours.index.intersection(whole.index)
    assert len(shared) >= len(whole) - 2 * (shards > 1)
    pd.testing.assert_frame_equal(ours.loc[shared], whole.loc[shared])


def placed(folder, query, target, query_start, target_start, cigar):
    Database.write(folder / "db.fasta", ["MW", target])
    hit = {"target": 1, "evalue": 0.0, "qstart": query_start, "tstart": target_start}
    hits = pd.DataFrame([hit | {"cigar": cigar}])
    return hit_alignment(encode(query), hits, Database(folder / "db.fasta"))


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
