"""Training, against the scikit-learn fits inside it."""

import sys
from functools import partial

from benchmarks import calls
from benchmarks.inputs import write_labels
from benchmarks.interfaces import in_python
from benchmarks.measuring import Bench, Cost, run
from benchmarks.rows import Peer, Row, growth
from deogen.model.storage import load_model
from deogen.sources.download import fetch

FOLDS = 3


def measure(bench: Bench) -> list[Row]:
    sizes = bench.sizes(1000)
    inputs = [write_labels(bench.folder / f"{size}.csv", bench.random, size) for size in sizes]
    runs = [
        _train("--labels", path, "--folds", FOLDS, "-o", path.with_suffix(".command"))
        for path in inputs
    ]
    costs = {
        "command": [cost for cost, _ in runs],
        "Python": in_python(partial(calls.train, folds=FOLDS), inputs),
    }
    return growth(f"Train with {FOLDS} folds", "label", sizes, costs, [peer for _, peer in runs])


def measure_humsavar(bench: Bench) -> list[Row]:
    labels, rows = bench.humsavar or fetch("humsavar"), []
    for features in ("default", "deogen2"):
        output = bench.folder / features
        cost, peer = _train("--labels", labels, "--features", features, "-o", output)
        size = f"{load_model(output).card.figures['overall']['variants']:,} labels"
        rows.append(Row(f"`deogen train --features {features}`", size, cost, peer).within(1.3))
    return rows


def _train(*options: object) -> tuple[Cost, Peer]:
    cost = run(sys.executable, "-m", "benchmarks.timed_fits", "train", *options)
    fits, seconds = cost.said.splitlines()[-1].split()
    assert int(fits), "No forest was fitted in the measured process."
    return cost, Peer(f"its {fits} fits", float(seconds))
