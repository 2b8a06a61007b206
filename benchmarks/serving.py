"""A real server and a real browser, for the benchmark, the browser tests and the screenshot."""

import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


class Server(NamedTuple):
    url: str
    process: subprocess.Popen
    log: Path  # everything that it has printed


@contextmanager
def running_server(*options: str, environment: Mapping[str, str] | None = None) -> Iterator[Server]:
    """`deogen serve` on a free port of loopback."""
    command = [sys.executable, "-m", "deogen", "serve", "--port", "0", *options]
    with TemporaryDirectory() as folder, (log := Path(folder) / "log").open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
        try:
            while not (announced := re.search(r"(http://\S+)/ ", log.read_text())):
                if process.poll() is not None:
                    raise RuntimeError(f"The server did not start: {log.read_text()}")
                time.sleep(0.1)
            yield Server(announced[1], process, log)
        finally:
            process.send_signal(signal.SIGINT)
            process.wait()


@contextmanager
def chromium() -> Iterator["Browser"]:
    """The Chromium on PATH, with its own use of the network turned off."""
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium")
    if path is None:
        raise RuntimeError("chromium is not on PATH; on Debian, apt-get install chromium.")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=_OFFLINE) as browser,
    ):
        yield browser
