import subprocess

import numpy as np
import pandas as pd
import pytest

from deogen.alignment import mmseqs
from deogen.features.build import searching
from deogen.features.build.workspace import Workspace
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS

pytestmark = pytest.mark.tools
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


@pytest.mark.parametrize("shards", [1, 3])
def test_shards_and_batches_give_the_hits_of_easy_search(homologs, tmp_path, monkeypatch, shards):
    monkeypatch.setattr(searching, "SHARD_RESIDUES", 140_000 // shards)
    monkeypatch.setattr(searching, "DATABASES", {"homologs": ()})
    work = Workspace(tmp_path)
    searching.search(work, PROTEINS, [range(1), range(1, 3)], [homologs], 2, None)
    assert len(list(tmp_path.glob("search/homologs-candidates-*"))) == shards
    ours = read(*(searching.hits_file(work, "homologs", batch) for batch in (0, 1)))

    files = "search/queries.fasta", "search/homologs.fasta", "whole.tsv", "scratch"
    options = *mmseqs.SETTINGS, "-a", "--format-output", ",".join(mmseqs.HIT_COLUMNS)
    subprocess.run(["mmseqs", "easy-search", *files, *options], cwd=tmp_path, check=True)
    whole = read(tmp_path / "whole.tsv")
    assert ours.groupby("query").size().sort_values().tolist() == [10, 10, 600]
    # Candidates that tie for the 600th place may differ between shards.
    shared = ours.index.intersection(whole.index)
    assert len(shared) >= len(whole) - 2 * (shards > 1)
    pd.testing.assert_frame_equal(ours.loc[shared], whole.loc[shared])
