"""The server's speed, alone and under load: python -m benchmarks.server [SECONDS OF LOAD]"""

import json
import random
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil

from benchmarks.serving import Server, chromium, running_server
from deogen.variants.proteome import human_proteome
from deogen.variants.residues import AMINO_ACIDS

CLIENTS = 50
TITIN = "Q8WZ42"
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def measure(seed: int, load_seconds: float = 60) -> list[dict]:
    """No peer serves these answers, so `target_seconds` stands in the place of one."""
    variants = _variants(random.Random(seed), 100_000)
    with running_server("--model", "default") as server:
        return [
            _one_prediction(server, variants),
            *_pages(server),
            *_during_a_batch(server, variants),
            _load(server, variants, load_seconds),
        ]


def _row(work: str, size: str, seconds: float, **more: object) -> dict:
    row = {"work": work, "size": size, "seconds": seconds, "peer": None, "peer_seconds": None}
    return row | more


def _variants(chance: random.Random, count: int) -> list[str]:
    proteome, variants = human_proteome(), []
    while len(variants) < count:
        protein = proteome[chance.randrange(len(proteome))]
        position, mutant = chance.randint(2, len(protein)), chance.choice(AMINO_ACIDS)
        wild_type = protein.sequence[position - 1]
        if wild_type in AMINO_ACIDS and wild_type != mutant:
            variants.append(f"{protein.accession}:{wild_type}{position}{mutant}")
    return variants


def _timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class _Client:
    def __init__(self, server: Server) -> None:
        self.connection = HTTPConnection(urlsplit(server.url).netloc, timeout=120)

    def ask(self, path: str, body: object = None) -> bytes:
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
        self.connection.request(method, path, text, {"Content-Type": "application/json"})
        response = self.connection.getresponse()
        answer = response.read()
        if response.status != 200 or response.getheader("Deogen-Refused"):
            raise RuntimeError(f"{path} answered {response.status}: {answer[:200]!r}")
        return answer

    def explain(self, variant: str) -> float:
        return _timed(lambda: self.ask(f"/api/predict?protein={variant}&explain=true"))


def _slowest(times: list[float]) -> float:
    return sorted(times)[int(0.95 * len(times))]


def _one_prediction(server: Server, variants: list[str]) -> dict:
    client = _Client(server)
    times = [client.explain(variant) for variant in variants[:320]][20:]
    return _row(
        "A warm explained prediction over HTTP (median)",
        "300 random variants",
        statistics.median(times),
        percentile_95=_slowest(times),
        target_seconds=0.02,
    )


def _pages(server: Server) -> list[dict]:
    titin = human_proteome()[TITIN]
    change = f"{titin.sequence[19_999]}20000{'A' if titin.sequence[19_999] == 'P' else 'P'}"
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(180_000)

        def until(selector: str, action: Callable[[], object] = lambda: None) -> float:
            def drawn() -> None:
                action()
                page.wait_for_function(f"() => document.querySelector({selector!r})")
                page.evaluate(_PAINTED)

            return _timed(drawn)

        def visit(place: str) -> Callable[[], object]:
            page.goto("about:blank")
            return lambda: page.goto(f"{server.url}/#/explain/{place}")

        # Another protein warms the browser, so that TGFBR1's scores are not yet in the server.
        until(".heat-map .cursor", visit("P04637/R175H"))
        small = until(".heat-map .cursor", visit("P36897/N45S"))
        verdict = until(".verdict", visit(f"{TITIN}/{change}"))
        whole = verdict + until(".heat-map .cursor")
        zoom = until(".heat-map.zoomed", page.locator("[data-zoom=in]").last.click)
        page.focus(".heat-map .scroller")
        key = until("#tip b", lambda: page.keyboard.press("ArrowRight"))
        again = until(".heat-map:not(.zoomed) .cursor", lambda: page.keyboard.press("Enter"))
    size = f"{len(titin):,} residues"
    return [
        _row("TGFBR1's full page, from an empty tab", "503 residues", small, target_seconds=1),
        _row("Titin's page: the variant's explanation", size, verdict),
        _row("Titin's page: every figure, first visit", size, whole),
        _row("Titin's page: zooming the heat map", size, zoom),
        _row("Titin's page: moving to the next cell", size, key),
        _row("Titin's page: every figure of a chosen cell", size, again),
    ]


def _during_a_batch(server: Server, variants: list[str]) -> list[dict]:
    client, times = _Client(server), []
    with ThreadPoolExecutor(1) as pool:
        body = {"variants": variants}
        batch = pool.submit(_timed, lambda: _Client(server).ask("/api/predict", body))
        while not batch.done():
            times.append(client.explain(variants[len(times)]))
            time.sleep(0.02)
    return [
        _row("The largest batch", f"{len(variants):,} variants", batch.result()),
        _row(
            "An explained prediction during that batch (median)",
            f"{len(times)} requests",
            statistics.median(times),
            slowest=max(times),
        ),
    ]


def _load(server: Server, variants: list[str], seconds: float) -> dict:
    """Any error ends the benchmark. Memory leaves out the mapped atlas, which the system shares."""
    end, process = time.monotonic() + seconds, psutil.Process(server.process.pid)

    def keep_asking(number: int) -> list[float]:
        client, chance, times = _Client(server), random.Random(number), []
        while time.monotonic() < end:
            variant, kind = chance.choice(variants), chance.random()
            if kind < 0.8:
                times.append(client.explain(variant))
            elif kind < 0.9:
                client.ask(f"/api/proteins?q={variant[:4]}")
            elif kind < 0.97:
                client.ask(f"/view/explanation?protein={variant}")
            else:
                client.ask("/api/predict", {"variants": chance.sample(variants, 100)})
        return times

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients, megabytes = pool.map(keep_asking, range(CLIENTS)), []
        for _ in range(6):
            time.sleep(seconds / 6)
            memory = process.memory_info()
            megabytes.append(round((memory.rss - memory.shared) / 1e6))
        times = [one for client in clients for one in client]
    return _row(
        f"An explained prediction among {CLIENTS} busy clients, with no error (median)",
        f"{len(times):,} predictions in {seconds:g} s",
        statistics.median(times),
        percentile_95=_slowest(times),
        megabytes_at_each_sixth=megabytes,
    )


if __name__ == "__main__":
    print(json.dumps(measure(0, *map(float, sys.argv[1:])), indent=2))
