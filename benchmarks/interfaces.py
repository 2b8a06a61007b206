"""Timing a series of inputs, from the smallest up, through Python and through HTTP."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from http.client import HTTPConnection
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from urllib3 import encode_multipart_formdata

from benchmarks import calls
from benchmarks.measuring import Cost, with_peak
from benchmarks.serving import Server, running_server


class RefusedError(Exception):
    """An answer that is not a result."""


class Client:
    def __init__(self, server: Server) -> None:
        self.connection = HTTPConnection(urlsplit(server.url).netloc, timeout=120)

    def ask(self, path: str, body: object = None) -> bytes:
        """GET, or POST a body as JSON."""
        return self._send(path, None if body is None else json.dumps(body), "application/json")

    def upload(self, path: str, file: Path) -> bytes:
        return self._send(
            path, *encode_multipart_formdata({"file": (file.name, file.read_bytes())})
        )

    def explain(self, variant: str) -> bytes:
        return self.ask(f"/api/predict?protein={variant}&explain=true")

    def _send(self, path: str, body: str | bytes | None, kind: str) -> bytes:
        self.connection.request("POST" if body else "GET", path, body, {"Content-Type": kind})
        response = self.connection.getresponse()
        answer = response.read()
        if response.status != 200 or response.getheader("Deogen-Refused"):
            raise RefusedError(f"{path} answered {response.status}: {answer[:200]!r}")
        return answer


def over_http(
    ask: Callable[[Client, Any], object], inputs: Sequence, *, repeat: bool = False
) -> list[Cost]:
    """In a new server that has answered once. `repeat` suits work of which nothing is kept."""
    with running_server("--model", "default") as server:
        Client(server).ask("/api/predict", {"variants": [calls.WARM_UP]})
        return [with_peak(server.process.pid, repeat, ask, Client(server), one) for one in inputs]


def in_python(
    call: Callable[[Any], object],
    inputs: Sequence,
    warm_up: Callable[[], object] = calls.warm_up,
    *,
    repeat: bool = False,
) -> list[Cost]:
    """In a new process that has loaded the model. `call` is one of `calls`."""
    with ProcessPoolExecutor(1, get_context("spawn"), warm_up) as process:
        pid = process.submit(os.getpid).result()
        return [process.submit(with_peak, pid, repeat, call, one).result() for one in inputs]
