import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from deogen.sources.registry import SOURCES, find_source


class Handler(BaseHTTPRequestHandler):
    """An answer is bytes, a status, a function of the handler, or a list to give in turn."""

    def do_GET(self):
        self.server.asked.append(self.path)
        answer = self.server.files.get(self.path, 404)
        if isinstance(answer, list):
            answer = answer.pop(0)
        if isinstance(answer, int):
            self.send_error(answer)
        elif isinstance(answer, bytes):
            self.send(answer, len(answer))
        else:
            answer(self)

    def send(self, body, length):
        self.send_response(200)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def upstream(monkeypatch, tmp_path):
    """A loopback server that stands in for every source, each at /NAME, with downloads on."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        for name in (*SOURCES, "mavedb", "alphafold"):
            variable = f"DEOGEN_{name.upper().replace('-', '_')}_URL"
            monkeypatch.setenv(variable, f"{server.url}/{name}")
        assert all(find_source(name).urls == (f"{server.url}/{name}",) for name in SOURCES)
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
        monkeypatch.setenv("DEOGEN_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("DEOGEN_MIRROR")
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.shutdown()
