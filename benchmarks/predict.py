"""Explaining a few variants."""

import sys
from functools import partial

from benchmarks import calls
from benchmarks.inputs import spread_variants, written
from benchmarks.interfaces import Client, in_python, over_http
from benchmarks.measuring import DEOGEN, Bench, run
from benchmarks.peers import predict_proba
from benchmarks.rows import Peer, Row, growth

_EXAMPLE = (*DEOGEN, "predict", "P36897", "N45S")
_IMPORTS = "import sklearn.ensemble, pandas"


def measure(bench: Bench) -> list[Row]:
    sizes = bench.sizes(10)
    drawn = [spread_variants(bench.random, size) for size in sizes]
    inputs = list(map(written, drawn))
    costs = {
        "Python": in_python(calls.predict, inputs, partial(calls.predict, [calls.WARM_UP])),
        "HTTP": over_http(_each, inputs),
    }
    together = {
        "command": [run(*DEOGEN, "predict", *variants) for variants in inputs],
        "Python": in_python(calls.predict_many, inputs),
        "HTTP": over_http(_together, inputs),
    }
    singly = [predict_proba(variants, one_at_a_time=True) for variants in drawn]
    return [
        *_starts(bench),
        *_coordinates(bench),
        *growth("A call each", "variant", sizes, costs, singly),
        *growth("One call", "variant", sizes, together, list(map(predict_proba, drawn))),
    ]


def _each(client: Client, variants: list[str]) -> None:
    for variant in variants:
        client.explain(variant)


def _together(client: Client, variants: list[str]) -> None:
    client.ask("/api/predict?explain=true", {"variants": variants})


def _coordinates(bench: Bench) -> list[Row]:
    """One variant, as a coordinate and as a protein change."""
    repeats = bench.size(5)
    forms = ["KRAS G12V", "chr12:25245350:C:A --assembly GRCh38", "chr12:25245350:C:A"]
    turns = [[run(*DEOGEN, "predict", *form.split()) for form in forms] for _ in range(repeats)]
    protein, *others = (sorted(costs)[repeats // 2] for costs in zip(*turns, strict=True))
    peer = Peer(f"`deogen predict {forms[0]}`", protein.seconds)
    return [
        Row(f"`deogen predict {form}`, median", f"{repeats} runs", cost, peer).within(1.5)
        for form, cost in zip(forms[1:], others, strict=True)
    ]


def _starts(bench: Bench) -> list[Row]:
    repeats, work = bench.size(5), "`deogen predict P36897 N45S`"
    turns = [(run(*_EXAMPLE), run(sys.executable, "-c", _IMPORTS)) for _ in range(repeats)]
    ours, theirs = (sorted(costs)[repeats // 2] for costs in zip(*turns, strict=True))
    usual = Row(f"{work}, median", f"{repeats} runs", ours, Peer(f"`{_IMPORTS}`", theirs.seconds))
    empty = str(bench.folder)
    first = run(*_EXAMPLE, PYTHONPYCACHEPREFIX=empty, NUMBA_CACHE_DIR=empty, DEOGEN_CACHE=empty)
    return [
        usual.within(1).within(0.5, "aim, "),
        Row(f"{work} with no bytecode or cache", "1 run", first).under(5),
    ]
