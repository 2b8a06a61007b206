"""The page of one variant, and that of a list."""

import numpy as np

from benchmarks import calls
from benchmarks.inputs import proteins_near, spread_variants, variants_in, write_list, written
from benchmarks.interfaces import Client, in_python, over_http
from benchmarks.measuring import DEOGEN, Bench, run
from benchmarks.rows import Row, growth


def measure(bench: Bench) -> list[Row]:
    command = (*DEOGEN, "report", "-o", bench.folder / "report.html")
    proteins = [proteins_near(bench.random, length)[0] for length in bench.sizes(500)]
    inputs = written(variants_in(bench.random, np.array([one.index for one in proteins])))
    of_one = {
        "command": [run(*command, variant) for variant in inputs],
        "Python": in_python(calls.report, inputs),
        "HTTP": over_http(_report, inputs),
    }
    counts, of_list = bench.sizes(20), []
    for count in counts:
        path = write_list(bench.folder / "list.txt", spread_variants(bench.random, count))
        of_list.append(run(*command, "--input", path))
    return [
        *growth("One variant", "residue", list(map(len, proteins)), of_one),
        *growth("A list", "variant", counts, {"command": of_list}),
    ]


def _report(client: Client, variant: str) -> None:
    client.ask(f"/api/report?protein={variant}")
