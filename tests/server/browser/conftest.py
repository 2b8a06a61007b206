"""The application and saved reports in Chromium, as a user drives them."""

import gzip
import hashlib
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks.serving import chromium, running_server
from deogen.io.files import shipped
from deogen.prediction.api import predict
from deogen.sources.registry import SOURCES
from tests.report.structures import helix

FIGURES = ["score", "structures", "contributions", "profile", "distribution", "heat_map"]
TABLES = {
    "gdi": b"gene_name\tGDI\nTGFBR1\t1.5\n",
    "prec": b"gene\tP(rec)\nTGFBR1\t0.5\n",
    "insider": b"P1\tP2\tP1_IRES\tP2_IRES\nP36897\tTP53\t[3-4]\t[3]\n",
    "consensuspathdb": b"pathway\texternal_id\tsource\thgnc_symbol_ids\nA\tNone\tX\tTP53,TGFBR1\n",
    "pfam-regions": gzip.compress(b"#title\nP36897\t10\t20\t9\t21\tPF90001\tOne\n"),
}


class Upstream(BaseHTTPRequestHandler):
    """Stands in for every site that deogen downloads from. It works, refuses or hangs."""

    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.awake.wait(120)
        body = None if self.server.refuses else self.server.files.get(self.path)
        self.send_response(200 if body else 403)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def upstream():
    with ThreadingHTTPServer(("127.0.0.1", 0), Upstream) as site:
        site.url, model = f"http://127.0.0.1:{site.server_port}", "/AF-O00631-F1-model_v6.cif"
        site.files = {f"/{name}": body for name, body in TABLES.items()} | {
            "/prediction/O00631": f'[{{"cifUrl": "{site.url}{model}"}}]'.encode(),
            model: helix("SLN", "cif").encode(),
        }
        site.asked, site.refuses, site.awake = [], False, threading.Event()
        site.awake.set()
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield site
        site.awake.set()
        site.shutdown()


@pytest.fixture(scope="session")
def server(tmp_path_factory, upstream):
    folder = tmp_path_factory.mktemp("served")
    copy = shutil.copytree(shipped("models") / "default", folder / "copy")
    environment = {key: value for key, value in os.environ.items() if key != "DEOGEN_MIRROR"}
    environment |= {
        "DEOGEN_CACHE": str(folder),
        "DEOGEN_ALPHAFOLD_URL": upstream.url,
        "no_proxy": "*",
    }
    for name in SOURCES:
        prefix = f"DEOGEN_{name.upper().replace('-', '_')}"
        environment[f"{prefix}_URL"] = f"{upstream.url}/{name}"
        environment[f"{prefix}_SHA256"] = hashlib.sha256(TABLES.get(name, b"")).hexdigest()
    models = ("--model", "default", "--model", "deogen2", "--model", str(copy))
    with running_server(*models, environment=environment) as server:
        yield server


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


@pytest.fixture
def page(browser, server):
    """Any console error, or any request to another host, fails the test."""
    faults, addresses = [], []
    size = {"width": 1280, "height": 900}
    with browser.new_context(base_url=server.url, viewport=size, has_touch=True) as context:
        context.set_default_timeout(60_000)
        context.on(
            "console", lambda message: message.type == "error" and faults.append(message.text)
        )
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: addresses.append(request.url))
        yield context.new_page()
    own = (f"{server.url}/", f"blob:{server.url}/", "blob:null/", "data:", "file:")
    assert faults == []
    assert addresses and [address for address in addresses if not address.startswith(own)] == []


@pytest.fixture
def shows(page, expect):
    def shows(gene, change, on=page):
        expect(on.locator("h1:visible")).to_have_text(f"{gene} {change}")
        expect(on.locator(".verdict .score")).to_have_text(f"{predict(gene, change).score:.3f}")
        for name in FIGURES:
            expect(on.locator(f"[data-figure={name}]")).to_be_visible()
        expect(on.locator(".heat-map .cursor")).to_be_attached()

    return shows


@pytest.fixture
def downloaded(page):
    """The name and the text of what a button downloads."""

    def downloaded(button):
        with page.expect_download() as download:
            page.get_by_role("button", name=button).click()
        return download.value.suggested_filename, download.value.path().read_text("utf-8-sig")

    return downloaded
