"""From a file of variants to a file of results."""

from pathlib import Path

from benchmarks import calls
from benchmarks.inputs import spread_variants, write_list
from benchmarks.interfaces import Client, in_python, over_http
from benchmarks.measuring import DEOGEN, FLAT, Bench, Cost, run
from benchmarks.peers import predict_proba
from benchmarks.rows import Row, growth


def measure(bench: Bench) -> list[Row]:
    sizes = bench.sizes(10_000)
    drawn = [spread_variants(bench.random, size) for size in sizes]
    inputs = [write_list(bench.folder / f"{len(variants)}.txt", variants) for variants in drawn]
    options = "--explain", "-o", bench.folder / "results.tsv"
    costs = {
        "command": [
            min(_predict(*given, *options) for _ in range(bench.runs))
            for given in zip(inputs, sizes, strict=True)
        ],
        "Python": in_python(calls.predict_file, inputs, repeat=True),
        "HTTP": over_http(_upload, inputs, repeat=True),
    }
    rows = growth("List to TSV", "variant", sizes, costs, list(map(predict_proba, drawn)))
    largest = len(sizes) - 1
    rows[largest] = rows[largest].within(3)
    return rows


def measure_stream(bench: Bench) -> list[Row]:
    def listed(full: int, *options: str) -> Row:
        count = bench.size(full)
        path = write_list(bench.folder / "list.txt", spread_variants(bench.random, count))
        work = f"List to TSV, with `{' '.join(options)}`" if options else "List to TSV"
        return Row(work, f"{count:,} variants", _predict(path, count, *options))

    short, long = listed(100_000), listed(5_000_000)
    grown = long.cost.megabytes / short.cost.megabytes
    flat = long.must(f"memory ({grown:.2f}) grows at most {FLAT}-fold", grown <= FLAT)
    return [short, flat, listed(500_000, "--sort", "score")]


def _predict(path: Path, scored: int, *options: object) -> Cost:
    cost = run(*DEOGEN, "predict", "--input", path, *options)
    assert f" {scored:,} ok" in cost.said, cost.said
    return cost


def _upload(client: Client, path: Path) -> None:
    client.upload("/api/file?explain=true&format=tsv", path)
