"""The server's speed, alone and under load. No peer serves these answers."""

import random
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import numpy as np
import psutil

from benchmarks.inputs import spread_variants, written
from benchmarks.interfaces import Client, RefusedError
from benchmarks.measuring import FLAT, Bench, Cost, timed
from benchmarks.rows import Row
from benchmarks.serving import Server, chromium, running_server
from deogen.report.results import MOST_VARIANTS
from deogen.variants.proteome import human_proteome

CLIENTS = 50
LOAD_SECONDS = 60
TITIN = "Q8WZ42"
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def measure(bench: Bench) -> list[Row]:
    variants = written(spread_variants(bench.random, bench.size(MOST_VARIANTS)))
    with running_server("--model", "default") as server:
        client = Client(server)
        times = [timed(client.explain, variant) for variant in variants[:320]][20:]
        median, slow = _latency("A warm explained prediction", times)
        return [
            median.under(0.02),
            slow,
            *_pages(server),
            *_during_a_batch(server, variants),
            *_load(server, variants, bench.size(LOAD_SECONDS)),
        ]


def _latency(work: str, times: list[float]) -> list[Row]:
    size, (median, slow) = f"{len(times):,} requests", np.quantile(times, [0.5, 0.95])
    return [
        Row(f"{work}, median", size, Cost(median)),
        Row("Its 95th percentile", size, Cost(slow)),
    ]


def _pages(server: Server) -> list[Row]:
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

            return timed(drawn)

        def visit(place: str) -> Callable[[], object]:
            page.goto("about:blank")
            return lambda: page.goto(f"{server.url}/#/explain/{place}")

        # Another protein warms the browser, so that TGFBR1's scores are not yet in the server.
        until(".heat-map .cursor", visit("P04637/R175H"))
        small = until(".heat-map .cursor", visit("P36897/N45S"))
        verdict = until(".verdict", visit(f"{TITIN}/{change}"))
        whole = verdict + until(".heat-map .cursor")
        zoom = until(".heat-map.zoomed", page.locator("[data-zoom=in]").first.click)
        page.focus(".heat-map .scroller")
        key = until("#tip b", lambda: page.keyboard.press("ArrowRight"))
        again = until("[data-position='20001'] .cursor", lambda: page.keyboard.press("Enter"))
    size = f"{len(titin):,} residues"
    return [
        Row("TGFBR1's full page, from an empty tab", "503 residues", Cost(small)).under(1),
        Row("Titin's page: the variant's explanation", size, Cost(verdict)).under(1),
        Row("Titin's page: every figure, first visit", size, Cost(whole)),
        Row("Titin's page: zooming the heat map", size, Cost(zoom)).under(1),
        Row("Titin's page: moving to the next cell", size, Cost(key)).under(1),
        Row("Titin's page: every figure of a chosen cell", size, Cost(again)),
    ]


def _during_a_batch(server: Server, variants: list[str]) -> list[Row]:
    client, times = Client(server), []
    with ThreadPoolExecutor(1) as pool:
        batch = pool.submit(timed, Client(server).ask, "/api/predict", {"variants": variants})
        while not (times and batch.done()):
            times.append(timed(client.explain, variants[len(times)]))
            time.sleep(0.02)
    return [
        Row("The largest batch", f"{len(variants):,} variants", Cost(batch.result())),
        *_latency("An explained prediction during that batch", times),
    ]


def _load(server: Server, variants: list[str], seconds: float) -> list[Row]:
    """Memory leaves out the mapped atlas, which the system shares."""
    end, process = time.monotonic() + seconds, psutil.Process(server.process.pid)
    times, errors, megabytes = [], [], []

    def ask(client: Client, chance: random.Random) -> None:
        variant, kind = chance.choice(variants), chance.random()
        if kind < 0.8:
            times.append(timed(client.explain, variant))
        elif kind < 0.9:
            client.ask(f"/api/proteins?q={variant[:4]}")
        elif kind < 0.97:
            client.ask(f"/view/explanation?protein={variant}")
        else:
            client.ask("/api/predict", {"variants": chance.sample(variants, 100)})

    def keep_asking(number: int) -> None:
        client, chance = Client(server), random.Random(number)
        try:
            while time.monotonic() < end:
                ask(client, chance)
        except (RefusedError, HTTPException, OSError) as error:
            errors.append(error)

    with ThreadPoolExecutor(CLIENTS) as pool:
        clients = pool.map(keep_asking, range(CLIENTS))
        for _ in range(6):
            time.sleep(seconds / 6)
            memory = process.memory_info()
            megabytes.append((memory.rss - memory.shared) / 1e6)
        list(clients)
    median, slow = _latency(
        f"An explained prediction among {CLIENTS} clients for {seconds} s", times
    )
    first, most = megabytes[0], max(megabytes)
    flat = f"memory ({first:.0f} to {most:.0f} MB) grows at most {FLAT}-fold"
    median = median.must(f"no error ({len(errors)})", not errors)
    return [median.must(flat, most <= FLAT * first), slow]
