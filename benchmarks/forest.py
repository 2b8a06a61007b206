"""The default model's forest alone, against treeinterpreter and scikit-learn on the same trees."""

import time

import numpy as np

from benchmarks.inputs import every_variant, proteins_near, spread_variants
from benchmarks.measuring import Bench, Cost, fastest
from benchmarks.peers import forest_inputs, predict_proba, shipped_estimator
from benchmarks.rows import Peer, Row
from deogen.model.forest import TOLERANCE, treeinterpreter
from deogen.prediction.predictor import load_predictor
from deogen.variants.substitution import Variants


def measure(bench: Bench) -> list[Row]:
    predictor = load_predictor()
    forest, groups = predictor.model.scorer.forest, predictor.model.group_of_feature

    def size(rows: np.ndarray) -> str:
        return f"{len(rows):,} rows, {forest.n_nodes:,} nodes"

    def scores(kind: str, variants: Variants) -> list[Row]:
        rows, peer = forest_inputs(variants), predict_proba(variants)
        starts = np.flatnonzero(np.diff(variants.residue, prepend=-1))
        plain = fastest(lambda: forest.predict(rows, run_starts=starts))
        explained = fastest(lambda: forest.explain(rows, groups, run_starts=starts))
        return [
            Row(f"Scores of {kind}", size(rows), Cost(plain), peer),
            Row("The same with contributions", size(rows), Cost(explained), peer),
        ]

    def contributions(variants: Variants) -> Row:
        rows, estimator = forest_inputs(variants), shipped_estimator()
        started = time.perf_counter()
        ours = forest.explain(rows, np.arange(forest.n_features))[1]
        between = time.perf_counter()
        theirs = treeinterpreter(estimator, rows)[2]
        peer = Peer("treeinterpreter", time.perf_counter() - between)
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=TOLERANCE)
        return Row("Contributions", size(rows), Cost(between - started), peer).faster(300)

    return [
        contributions(spread_variants(bench.random, bench.size(1000))),
        *scores("unrelated variants", spread_variants(bench.random, bench.size(50_000))),
        *scores("whole proteins", every_variant(proteins_near(bench.random, 500, bench.size(5)))),
    ]
