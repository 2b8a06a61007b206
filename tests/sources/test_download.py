import gzip
import hashlib
import io
import json
import os
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from deogen.errors import UnusableFileError, UsageError
from deogen.features.atlas import shipped_atlas
from deogen.sources import registry
from deogen.sources.download import (
    DownloadError,
    downloads_folder,
    fetch,
    mirror_folder,
    weights_folder,
)
from deogen.sources.registry import SOURCES

TABLE = b"gene_name\tGDI\nTGFBR1\t12.5\n"
LABELS = b"TGFBR1 P36897 VAR_000001 p.Ala1Cys LB/B - -\n"
MODEL = b"data_AF-P36897-F1\n#\n"


def cut_short(handler):
    handler.send(LABELS, 9999)


def hung_up(handler):
    pass


def silent(handler):
    handler.rfile.read(1)  # until the client leaves


def stalled(handler):
    cut_short(handler)
    silent(handler)


@pytest.fixture(autouse=True)
def _checksum(monkeypatch, request):
    if "upstream" in request.fixturenames:
        monkeypatch.setenv("DEOGEN_GDI_SHA256", hashlib.sha256(TABLE).hexdigest())


def zipped(members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, text in members.items():
            writer.writestr(name, text)
    return archive.getvalue()


def test_a_source_is_downloaded_once(upstream):
    upstream.files["/gdi"] = TABLE
    assert fetch("gdi").read_bytes() == fetch("gdi").read_bytes() == TABLE
    assert upstream.asked == ["/gdi"]


def test_a_terminal_gets_a_progress_bar(upstream, capsys, monkeypatch):
    upstream.files["/gdi"] = TABLE
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    fetch("gdi")
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        ("gdi", 404, "status 404"),
        ("gdi", TABLE + b"more", "wrong checksum"),
        ("humsavar", cut_short, "broke off"),
        ("humsavar", b"\n<!DOCTYPE html><p>Sign in", "web page"),
        ("humsavar", b"", "empty file"),
        ("humsavar", b'{"messages": ["No VAR_ today"]}', "a message"),
        ("humsavar", b'\xef\xbb\xbf [{"error": "VAR_"}]', "a message"),
        ("humsavar", b"Service unavailable\n", "a message"),
        ("humsavar", 503, "status 503"),
        ("start2fold", b"", "unusable entries"),
        ("clinvar", gzip.compress(TABLE, mtime=0)[:-9], "damaged archive"),
        ("proteingym", b"PK not a zip", "damaged archive"),
        ("start2fold", b"not a list", "unusable entries"),
    ],
)
def test_a_broken_download_names_its_cause_and_leaves_nothing(upstream, name, body, cause):
    upstream.files[f"/{name}"] = body
    with pytest.raises(DownloadError, match=f"{cause}.*DEOGEN_MIRROR"):
        fetch(name)
    assert list(downloads_folder().iterdir()) == []


@pytest.mark.parametrize("failure", [503, 429, cut_short, hung_up])
def test_a_passing_failure_is_tried_again(upstream, failure):
    upstream.files["/humsavar"] = [failure, failure, LABELS]
    assert fetch("humsavar").read_bytes() == LABELS


@pytest.mark.parametrize(
    ("failure", "cause"),
    [(404, "status 404"), (silent, "stopped answering"), (stalled, "stopped answering")],
)
def test_a_lasting_failure_or_a_hang_ends_after_one_try(upstream, monkeypatch, failure, cause):
    monkeypatch.setattr("deogen.io.downloads._TIMEOUT_SECONDS", (10, 0.5))
    upstream.files["/humsavar"] = failure
    with pytest.raises(DownloadError, match=cause):
        fetch("humsavar")
    assert (upstream.asked, list(downloads_folder().iterdir())) == (["/humsavar"], [])


def test_a_download_can_be_read_by_all_who_share_the_cache(upstream):
    upstream.files["/humsavar"] = LABELS
    earlier = os.umask(0o022)
    try:
        assert fetch("humsavar").stat().st_mode & 0o777 == 0o644
    finally:
        os.umask(earlier)


def test_a_structure_is_the_current_model_of_the_canonical_sequence(upstream):
    names = ["AF-P36897-2-F1", "AF-0000000012345678", "AF-P36897-F1"]
    entries = [{"cifUrl": f"{upstream.url}/files/{name}-model_v7.cif"} for name in names]
    upstream.files["/alphafold/prediction/P36897"] = json.dumps(entries).encode()
    upstream.files["/files/AF-P36897-F1-model_v7.cif"] = MODEL
    path = fetch("alphafold:P36897")
    assert (path.name, path.read_bytes()) == ("AF-P36897-F1.cif", MODEL)
    assert fetch("alphafold:P36897") == path and len(upstream.asked) == 2


@pytest.mark.parametrize("answer", [404, b"[]", b"{}", b"[1]", b'[{"cifUrl": null}]', b"<html>"])
def test_a_protein_without_a_model_is_an_error(upstream, answer):
    upstream.files["/alphafold/prediction/Q8WZ42"] = answer
    with pytest.raises(DownloadError, match="AlphaFold"):
        fetch("alphafold:Q8WZ42")
    assert list(downloads_folder().iterdir()) == []


def test_a_folder_of_alphafolds_own_files_is_a_mirror(monkeypatch, tmp_path):
    monkeypatch.setenv("DEOGEN_MIRROR", str(tmp_path))
    (path := tmp_path / "AF-P36897-F1-model_v6.cif.gz").write_bytes(gzip.compress(MODEL))
    assert fetch("alphafold:P36897") == path
    with pytest.raises(UsageError):
        fetch("alphafold:../P36897")


def test_esm_is_pinned_and_never_downloaded_beside_a_mirror(monkeypatch, tmp_path):
    name, asked = shipped_atlas().manifest["language_model"], []

    def snapshot_download(_, *, revision, local_files_only, **__):
        asked.append((revision, local_files_only))
        raise FileNotFoundError

    hub = SimpleNamespace(snapshot_download=snapshot_download)
    monkeypatch.setitem(sys.modules, "huggingface_hub", hub)
    monkeypatch.delenv("DEOGEN_MIRROR")
    with pytest.raises(UnusableFileError, match="cannot be downloaded"):
        weights_folder(name)
    monkeypatch.setenv("DEOGEN_MIRROR", str(tmp_path))
    with pytest.raises(UnusableFileError, match="DEOGEN_MIRROR has no esm2"):
        weights_folder(name)
    (copy := tmp_path / name.partition("/")[2]).mkdir()
    assert weights_folder(name) == copy
    assert asked == [(registry.ESM_REVISIONS[name], offline) for offline in (False, True)]


def test_a_url_of_another_kind_is_refused(upstream, monkeypatch):
    monkeypatch.setenv("DEOGEN_GDI_URL", "tables/gdi.tsv")
    with pytest.raises(DownloadError, match="not an http"):
        fetch("gdi")


def test_the_next_url_is_tried(upstream, monkeypatch):
    urls = (f"{upstream.url}/gone", f"{upstream.url}/there")
    monkeypatch.setitem(SOURCES, "two", registry.Source("two", "Two", "two.txt", urls, "", 1, ""))
    upstream.files["/there"] = TABLE
    assert fetch("two").read_bytes() == TABLE


def test_a_failed_refresh_keeps_the_old_file(upstream):
    upstream.files["/humsavar"] = LABELS
    path = fetch("humsavar")
    upstream.files["/humsavar"] = cut_short
    with pytest.raises(DownloadError):
        fetch("humsavar", refresh=True)
    assert path.read_bytes() == LABELS
    upstream.files["/humsavar"] = LABELS * 2
    assert fetch("humsavar", refresh=True).read_bytes() == LABELS * 2


def test_the_remedy_for_a_damaged_file_works(upstream, run):
    upstream.files["/gdi"] = TABLE
    fetch("gdi").write_bytes(TABLE[:5])
    status, out, err = run("data", "fetch", "gdi")
    assert (status, out) == (2, "")
    assert err.endswith("run `deogen data fetch --refresh gdi`.\n")
    status, out, _ = run("data", "fetch", "--refresh", "gdi")
    assert (status, out) == (0, f"{fetch('gdi')}\n")


def test_a_cache_that_cannot_be_written_is_named(upstream, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DEOGEN_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.raises(DownloadError, match="set DEOGEN_CACHE"):
        fetch("gdi")
    assert upstream.asked == []


def test_an_archive_becomes_one_flat_folder_even_when_fetched_at_once(upstream):
    upstream.files["/proteingym"] = zipped({"top/a.csv": "a", "../b.csv": "b", "top/notes": ""})
    with ThreadPoolExecutor(4) as pool:
        (folder,) = set(pool.map(fetch, ["proteingym"] * 4))
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "a.csv": "a",
        "b.csv": "b",
    }
    assert len(list(downloads_folder().iterdir())) == 2


def test_a_score_set_is_fetched_by_its_urn(upstream):
    upstream.files["/mavedb/score-sets/urn:mavedb:00000099-a-1/scores"] = b"hgvs_pro,score\n"
    assert fetch("urn:mavedb:00000099-a-1").name == "urn-mavedb-00000099-a-1.csv"
    with pytest.raises(UsageError, match="choose from gdi"):
        fetch("urn:mavedb:00000099-a-1/../x")


def test_start2fold_is_assembled_from_the_listed_experiments(upstream):
    experiment = '<experiment id="{}"><sequence>MKVL</sequence><residue index="{}" code="{}"/>'
    marks = [(1, 2, "K"), (2, 3, "V"), (3, 4, "L")]
    entry = "".join(experiment.format(*mark) + "</experiment>" for mark in marks)
    upstream.files["/start2fold"] = b"STF9001;9xyz;[1,3];2;P00001;[]\n"
    upstream.files["/xml/STF9001.xml"] = f"<entry><protein>{entry}</protein></entry>".encode()
    assert fetch("start2fold").read_text().splitlines()[1] == "STF9001\t9xyz\tP00001\tMKVL\t0101"


@pytest.mark.parametrize(("suffix", "form"), [("", bytes), (".gz", gzip.compress)])
def test_a_mirror_is_read_instead_and_checked(upstream, monkeypatch, tmp_path, suffix, form):
    monkeypatch.setenv("DEOGEN_MIRROR", str(tmp_path))
    with pytest.raises(DownloadError, match=r"has no NCBoost_geneDB\.tsv"):
        fetch("gdi")
    copy = tmp_path / f"NCBoost_geneDB.tsv{suffix}"
    copy.write_bytes(form(TABLE))
    assert fetch("gdi", refresh=True) == copy
    copy.write_bytes(form(TABLE)[:-3])
    with pytest.raises(UnusableFileError, match="replace it"):
        fetch("gdi")
    assert upstream.asked == []


def test_downloads_are_off_in_other_tests():
    assert mirror_folder() is not None


@pytest.mark.parametrize("name", SOURCES)
def test_each_source_is_fully_declared(name):
    source = SOURCES[name]
    assert callable(source.parse)
    assert source.licence
    assert all(url.startswith("https://") for url in source.urls)
    assert not (source.sha256 and "current_release" in source.urls[0])


@pytest.mark.shared
def test_the_shared_data_is_a_mirror(shared_data, monkeypatch):
    monkeypatch.setenv("DEOGEN_MIRROR", str(shared_data))
    others = ("proteingym", "proteingym-index", "start2fold", "urn:mavedb:00000001-b-2")
    for name in (*registry.FOR_DEOGEN2, *others):
        assert fetch(name).is_relative_to(shared_data)
