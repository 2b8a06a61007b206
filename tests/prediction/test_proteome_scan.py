import json
import shutil

import pandas as pd
import pytest

from deogen.errors import UnusableFileError
from deogen.io.files import locked
from deogen.prediction import proteome_scan
from deogen.prediction.api import scan
from deogen.prediction.proteome_scan import FINISHED, MANIFEST, scan_proteome
from deogen.variants.proteome import human_proteome

ACCESSIONS = ["P01112", "P63165", "P37840", "P0DP23", "P63279", "Q9BQB6"]
SMALL = {"proteins": [human_proteome().index_of[a] for a in ACCESSIONS], "part_residues": 100}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scan")
    assert scan_proteome(folder, jobs=1, **SMALL) == (6, 6)
    return folder


def test_the_folder_reads_as_one_table_of_the_scans(finished):
    frame = pd.read_parquet(finished)
    expected = pd.concat([scan(accession) for accession in ACCESSIONS])
    for name in ("accession", "variant", "status"):
        assert frame[name].tolist() == expected[name].tolist()
    assert frame.score.tolist() == pytest.approx(expected.score.tolist(), abs=1e-7, nan_ok=True)


def test_it_resumes_where_it_was_stopped(finished, tmp_path, monkeypatch):
    scan_part = proteome_scan._scan_part

    def stopping(name, *rest):
        if name == "part-0004.parquet":
            (tmp_path / f".1234.{name}").write_bytes(b"half a part")
            raise KeyboardInterrupt
        return scan_part(name, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(proteome_scan, "_scan_part", stopping)
        scan_proteome(tmp_path, jobs=1, **SMALL)
    assert not (tmp_path / FINISHED).exists()
    assert scan_proteome(tmp_path, jobs=1, **SMALL) == (2, 6)
    assert contents(tmp_path) == contents(finished)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-50],
        lambda data: data[:3000] + bytes(8) + data[3008:],
    ],
    ids=["empty", "cut short", "a hole"],
)
def test_a_damaged_part_is_made_again(finished, tmp_path, damage):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    part = tmp_path / "part-0002.parquet"
    part.write_bytes(damage(part.read_bytes()))
    assert scan_proteome(tmp_path, jobs=1, **SMALL) == (1, 6)
    assert contents(tmp_path) == contents(finished)


def test_a_folder_is_not_called_finished_while_a_part_is_lacking(finished, tmp_path, monkeypatch):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    (tmp_path / "part-0002.parquet").write_bytes(b"PAR1")
    monkeypatch.setattr(proteome_scan, "_scan_part", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        scan_proteome(tmp_path, jobs=1, **SMALL)
    assert not (tmp_path / FINISHED).exists()


def test_a_second_scan_into_one_folder_is_refused(tmp_path):
    with locked(tmp_path), pytest.raises(UnusableFileError, match="another deogen command"):
        scan_proteome(tmp_path, jobs=1, **SMALL)


def test_it_mixes_neither_with_another_model_nor_with_other_files(finished, tmp_path):
    manifest = json.loads((finished / MANIFEST).read_text())
    (tmp_path / MANIFEST).write_text(json.dumps(manifest | {"fingerprint": "another"}))
    with pytest.raises(UnusableFileError, match="another model"):
        scan_proteome(tmp_path, jobs=1, **SMALL)
    (tmp_path / MANIFEST).rename(tmp_path / "thesis.txt")
    with pytest.raises(UnusableFileError, match="other files"):
        scan_proteome(tmp_path, jobs=1, **SMALL)


@pytest.mark.tools
def test_a_cluster_that_loses_a_worker_gives_the_same_files(finished, tmp_path):
    from distributed import Client, LocalCluster, WorkerPlugin

    class DiesOnce(WorkerPlugin):
        """Ends the first worker that starts on a task."""

        def __init__(self, mark):
            self.mark = mark

        def transition(self, key, start, finish, **_):
            import os

            if finish == "executing" and not self.mark.exists():
                self.mark.touch()
                os._exit(1)

    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        with Client(cluster) as client:
            client.register_plugin(DiesOnce(tmp_path / "died"))
        scan_proteome(tmp_path / "scan", scheduler=cluster.scheduler_address, **SMALL)
    assert (tmp_path / "died").exists()
    assert contents(tmp_path / "scan") == contents(finished)
