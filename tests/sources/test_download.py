import gzip
import hashlib
import io
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from deogen.errors import UnusableFileError, UsageError
from deogen.sources import registry
from deogen.sources.download import DownloadError, downloads_folder, fetch, mirror_folder
from deogen.sources.registry import SOURCES, find_source

TABLE = b"gene_name\tGDI\nTGFBR1\t12.5\n"
CUT_SHORT = object()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = self.server.files.get(self.path)
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", "9999" if body is CUT_SHORT else str(len(body)))
        self.end_headers()
        self.wfile.write(TABLE if body is CUT_SHORT else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def upstream(monkeypatch, tmp_path):
    """A loopback server that stands in for every source, each at /NAME, with downloads on."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        for name in (*SOURCES, "mavedb"):
            variable = f"DEOGEN_{name.upper().replace('-', '_')}_URL"
            monkeypatch.setenv(variable, f"{server.url}/{name}")
        assert all(find_source(name).urls == (f"{server.url}/{name}",) for name in SOURCES)
        monkeypatch.setenv("DEOGEN_GDI_SHA256", hashlib.sha256(TABLE).hexdigest())
        monkeypatch.setenv("DEOGEN_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("DEOGEN_MIRROR")
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.shutdown()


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
        ("gdi", None, "status 404"),
        ("gdi", TABLE + b"more", "wrong checksum"),
        ("humsavar", CUT_SHORT, "broke off"),
        ("humsavar", b"\n<!DOCTYPE html><p>Sign in", "web page"),
        ("humsavar", b"", "empty file"),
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
    upstream.files["/humsavar"] = b"first"
    path = fetch("humsavar")
    upstream.files["/humsavar"] = CUT_SHORT
    with pytest.raises(DownloadError):
        fetch("humsavar", refresh=True)
    assert path.read_bytes() == b"first"
    upstream.files["/humsavar"] = b"second"
    assert fetch("humsavar", refresh=True).read_bytes() == b"second"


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
