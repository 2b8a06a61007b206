import csv
import hashlib
import json

import pytest

from deogen.sources.registry import SOURCES


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Holds an intact gdi and a damaged prec; humsavar is in the cache."""
    (tmp_path / SOURCES["gdi"].file).write_bytes(b"table")
    (tmp_path / SOURCES["prec"].file).write_bytes(b"table")
    (tmp_path / "cache/downloads").mkdir(parents=True)
    (tmp_path / "cache/downloads/humsavar.txt").write_bytes(b"labels")
    monkeypatch.setenv("DEOGEN_GDI_SHA256", hashlib.sha256(b"table").hexdigest())
    monkeypatch.setenv("DEOGEN_MIRROR", str(tmp_path))
    monkeypatch.setenv("DEOGEN_CACHE", str(tmp_path / "cache"))
    return tmp_path


def test_status_tells_the_state_of_each_copy(mirror, run):
    status, out, _ = run("data", "status", "--format", "json")
    rows = {row["name"]: row for row in json.loads(out)}
    assert (status, list(rows)) == (0, list(SOURCES))
    states = [rows[name]["state"] for name in ("gdi", "prec", "humsavar", "clinvar")]
    assert states == ["mirror", "damaged", "cache", "missing"]
    assert rows["gdi"]["bytes"] == 5


@pytest.mark.parametrize(("name", "delimiter"), [("tsv", "\t"), ("csv", ",")])
def test_status_as_a_table(mirror, run, name, delimiter):
    out = run("data", "status", "--format", name)[1]
    titles = [row["title"] for row in csv.DictReader(out.splitlines(), delimiter=delimiter)]
    assert titles == [source.title for source in SOURCES.values()]


def test_status_as_text_gives_sizes_and_licences(mirror, run):
    out = run("data", "status")[1]
    assert "consensuspathdb missing 1.5 MB academic use only" in " ".join(out.split())
    assert str(mirror) in out


def test_fetch_checks_every_name_before_it_starts(mirror, run):
    assert run("data", "fetch", "gdi")[:2] == (0, f"{mirror / SOURCES['gdi'].file}\n")
    status, out, err = run("data", "fetch", "gdi", "nothing")
    assert (status, out, err.count("\n")) == (2, "", 1)
