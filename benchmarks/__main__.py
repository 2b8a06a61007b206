"""Time deogen against its peers and limits. Needs Linux and the dev extra."""

import argparse
import os
import re
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import (
    benchmark,
    bootstrap,
    build,
    calls,
    files,
    forest,
    output,
    predict,
    provean,
    report,
    scan,
    server,
    train,
    vcfs,
)
from benchmarks.measuring import Bench, on_cores, run
from benchmarks.rows import Row, rows_table
from deogen.model.trees import compiled_walk

# What each part measures, and on how many cores.
PARTS: dict[str, tuple[Callable[[Bench], list[Row]], int]] = {
    "predict": (predict.measure, 2),
    "files": (files.measure, 1),
    "threads": (files.measure, 2),
    "exome": (vcfs.measure_exome, 1),
    "vep": (vcfs.measure_annotated, 2),
    "raw": (vcfs.measure_raw, 2),
    "stream": (files.measure_stream, 2),
    "scan": (scan.measure, 1),
    "output": (output.measure, 1),
    "report": (report.measure, 2),
    "server": (server.measure, 2),
    "train": (train.measure, 2),
    "benchmark": (benchmark.measure, 2),
    "bootstrap": (bootstrap.measure, 1),
    "build": (build.measure, 2),
    "forest": (forest.measure, 1),
    "provean": (provean.measure, 1),
    "proteome": (scan.measure_proteome, 2),
    "humsavar": (train.measure_humsavar, 2),
}
NEVER_SMALL = ("proteome", "humsavar")
_HEAVY_MODULES = [
    f"deogen.{name}"
    for name in ("benchmark", "cli", "build.atlas", "model.export", "server.application")
]


def _options(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    names = {"nargs": "+", "choices": PARTS, "metavar": "NAME"}
    parser.add_argument("--only", **names, default=PARTS, help=f"of {', '.join(PARTS)}")
    parser.add_argument("--skip", **names, default=[])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--trial", action="store_true", help="tiny inputs, to check the scripts")
    parser.add_argument("--humsavar", type=Path, metavar="FILE", help="instead of downloading it")
    return parser.parse_args(arguments)


def _fill_caches() -> None:
    """Without bytecode and numba's cache, deogen and its peers would be timed compiling."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    run(sys.executable, "-c", f"import {', '.join(_HEAVY_MODULES)}; deogen.cli.main(['--help'])")
    compiled_walk()
    calls.warm_up()


def _measured(name: str, options: argparse.Namespace) -> str:
    measure, wanted = PARTS[name]
    with TemporaryDirectory() as folder, on_cores(wanted) as cores:
        random = np.random.default_rng(options.seed)
        bench = Bench(random, Path(folder), options.trial, options.humsavar)
        rows = measure(bench)
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = f"{cores} core{'s' * (cores > 1)} of {processor[1] if processor else 'this machine'}"
    return f"{rows_table(rows)}\n\n`--only {name} --seed {options.seed}`, on {machine}."


def main(arguments: list[str] | None = None) -> None:
    options, failed = _options(arguments), []
    skipped = {*options.skip, *(NEVER_SMALL if options.trial else ())}
    _fill_caches()
    for name in [name for name in options.only if name not in skipped]:
        started = time.monotonic()
        try:
            table = _measured(name, options)
        except Exception:  # The other parts need not be lost.
            traceback.print_exc()
            failed.append(name)
            continue
        print(f"{table} It took {time.monotonic() - started:.0f} s.\n", flush=True)
    if failed:
        sys.exit(f"These parts failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
