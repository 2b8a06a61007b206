"""The forest against treeinterpreter and scikit-learn, on one thread and on synthetic rows."""

import json
import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from deogen.model.forest import Forest
from deogen.model.forest_check import TOLERANCE, treeinterpreter
from deogen.model.forest_walk import compiled_walk

TREES = 200
TRAINING_ROWS = 50_000  # for a little over a million nodes, as in the default model
POSITION_FEATURES, CHANGE_FEATURES = 35, 25
GROUPS = 14


def measure(seed: int) -> list[dict]:
    random = np.random.default_rng(seed)
    estimator = RandomForestClassifier(TREES, min_samples_leaf=3, n_jobs=-1, random_state=seed)
    estimator.fit(*_labelled_rows(random, TRAINING_ROWS, 1)).set_params(n_jobs=1)
    forest = Forest.of(estimator)
    features = np.arange(forest.n_features)
    compiled_walk()

    def compare(work, rows, ours, peer, theirs):
        started = time.perf_counter()
        found = ours(rows)
        between = time.perf_counter()
        expected = theirs(rows)
        finished = time.perf_counter()
        np.testing.assert_allclose(found, expected, rtol=0, atol=TOLERANCE)
        return {
            "work": f"{work} ({forest.n_nodes:,} nodes)",
            "size": len(rows),
            "seconds": between - started,
            "peer": peer,
            "peer_seconds": finished - between,
        }

    spread, _ = _labelled_rows(random, 50_000, 1)
    scanned, _ = _labelled_rows(random, 2_500, 19)
    scikit_learn = "predict_proba", lambda rows: estimator.predict_proba(rows)[:, 1]
    return [
        compare(
            "forest: contributions",
            spread[:1000],
            lambda rows: forest.explain(rows, features)[1],
            "treeinterpreter",
            lambda rows: treeinterpreter(estimator, rows)[2],
        ),
        compare("forest: scores, unrelated rows", spread, forest.predict, *scikit_learn),
        compare("forest: scores, 19 rows a position", scanned, forest.predict, *scikit_learn),
        compare(
            "forest: scores with grouped contributions",
            spread,
            lambda rows: forest.explain(rows, features % GROUPS)[0],
            *scikit_learn,
        ),
    ]


def _labelled_rows(
    random: np.random.Generator, positions: int, changes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Noisy readings of each position's intolerance and each change's severity, some missing."""

    def readings(truth, count):
        return truth * np.linspace(0, 1, count) + random.normal(size=(len(truth), count))

    intolerance = random.normal(size=(positions, 1))
    by_position = readings(intolerance, POSITION_FEATURES)
    by_position[:, :8][random.random((positions, 8)) < 0.1] = np.nan
    harm = random.normal(intolerance.repeat(changes, axis=0), 0.7)
    rows = np.hstack([by_position.repeat(changes, axis=0), readings(harm, CHANGE_FEATURES)])
    return rows.astype(np.float32), random.normal(harm[:, 0], 0.55) > 0.4


if __name__ == "__main__":
    print(json.dumps(measure(seed=0), indent=2))
