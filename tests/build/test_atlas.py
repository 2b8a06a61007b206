import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

from deogen.build.atlas import build_atlas
from deogen.features.atlas import open_atlas
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS

pytestmark = pytest.mark.tools
PROTEINS = [human_proteome()[name] for name in ("P01112", "P68871", "P37840", "P01308")]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Mutated copies of each protein, and a mammal family in which HRAS has a W at 50."""
    folder, random = tmp_path_factory.mktemp("homologs"), np.random.default_rng(0)
    with (folder / "db.fasta").open("w") as file:
        for protein in PROTEINS * 5:
            letters = np.array(list(protein.sequence))
            changed = random.random(len(letters)) < 0.25
            letters[changed] = random.choice(list(AMINO_ACIDS), changed.sum())
            file.write(f">copy\n{''.join(letters)}\n")
    ras = PROTEINS[0].sequence
    (folder / "one.afa").write_text(f">T1|hg38\n{ras}\n>T1|mm10\n{ras[:49]}W{ras[50:]}\n")
    (folder / "mammals_uniprot.tsv").write_text(
        "family\tuniprot\texact\tidentity\tcoverage_uniprot\trows\tfile\n"
        "T1\tP01112\t1\t1\t1\t2\tone.afa\n"
    )
    return folder


@pytest.fixture(scope="module")
def built(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    build_atlas(folder, [data / "db.fasta"], mammals=data, proteins=PROTEINS, jobs=1)
    return open_atlas(folder)


def command(data, folder):
    proteins = [word for protein in PROTEINS for word in ("--protein", protein.accession)]
    return ["build", "--homologs", data / "db.fasta", "--mammals", data, *proteins, "-o", folder]


def wait_for(folder, pattern):
    deadline = time.monotonic() + 120
    while not any(folder.glob(pattern)):
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_the_atlas_holds_what_the_homologs_say(built):
    carrier = built.tracks_of(PROTEINS[0], ["carrier"])["carrier"]
    assert carrier[49, AMINO_ACIDS.index("W")] == pytest.approx(188 / 191, abs=0.03)
    assert built.summary("homologs", np.array([PROTEINS[3].index]))[0] >= 5


def test_a_killed_build_resumes_to_the_same_atlas(run, built, data, tmp_path):
    arguments = [sys.executable, "-m", "deogen", *map(str, command(data, tmp_path)), "-j", "1"]
    with subprocess.Popen(arguments, stderr=subprocess.DEVNULL, start_new_session=True) as process:
        wait_for(tmp_path, "work/search/homologs-0.tsv")
        os.killpg(process.pid, signal.SIGKILL)
    finished = (tmp_path / "work/search/homologs-0.tsv").stat().st_mtime_ns
    assert not (tmp_path / "atlas.npz").exists()
    assert run(*command(data, tmp_path), "-j", 2)[0] == 0
    assert (tmp_path / "work/search/homologs-0.tsv").stat().st_mtime_ns == finished
    assert open_atlas(tmp_path).fingerprint == built.fingerprint


def test_work_from_other_inputs_is_not_resumed(run, built, data):
    options = "--homologs", data / "db.fasta", "--overwrite"
    status, _, error = run("build", *options, "-o", built.folder)
    assert (status, "search made from other inputs" in error) == (2, True)


def test_a_cluster_that_loses_a_worker_builds_the_same_atlas(built, data, tmp_path):
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **settings) as cluster, Client(cluster) as client:
        pids = client.run(os.getpid)
        arguments = [*map(str, command(data, tmp_path)), "--scheduler", cluster.scheduler_address]
        with subprocess.Popen([sys.executable, "-m", "deogen", *arguments]) as process:
            wait_for(tmp_path, "work/search/tmp*")
            busy = next(worker for worker, tasks in client.processing().items() if tasks)
            os.kill(pids[busy], signal.SIGKILL)
        assert process.returncode == 0
    assert open_atlas(tmp_path).fingerprint == built.fingerprint


def test_another_atlas_is_replaced_only_on_request(run, built, data, tmp_path):
    shutil.copytree(built.folder, tmp_path / "atlas", ignore=shutil.ignore_patterns("work"))
    assert run(*command(data, tmp_path / "atlas"))[0] == 0
    assert not (tmp_path / "atlas/work").exists(), "a finished atlas was built again"
    other = "build", "--homologs", data / "db.fasta", "--protein", "INS", "-o", tmp_path / "atlas"
    status, _, error = run(*other)
    assert (status, "--overwrite" in error) == (2, True)
    assert open_atlas(tmp_path / "atlas").fingerprint == built.fingerprint
    assert run(*other, "--overwrite")[0] == 0
    assert open_atlas(tmp_path / "atlas").held.sum() == 1
