import subprocess
import sys

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

from deogen.model import trees
from deogen.model.ensemble import DamagedTreesError
from deogen.model.forest import (
    ExplanationMismatchError,
    Forest,
    check_against_treeinterpreter,
    treeinterpreter,
)

GROUPS = [0, 2, 0, 1, 2]


def training_rows(seed=0, size=300):
    """Features 0 and 1 have gaps, and those of 1 are informative; 3 holds neighbouring floats."""
    random = np.random.default_rng(seed)
    inputs = random.normal(size=(size, 5)).astype(np.float32)
    pathogenic = inputs.sum(axis=1) + random.normal(size=size) > 0
    inputs[:, 3] = 2**23 + np.rint(2 * inputs[:, 3]) + 10
    inputs[:, 4] = inputs[:, 4] > 0
    inputs[random.random(size) < 0.2, 0] = np.nan
    inputs[random.random(size) < 0.5 * pathogenic, 1] = np.nan
    return inputs, pathogenic


def fitted(seed=0, size=300, **options):
    estimator = RandomForestClassifier(7, random_state=seed, **options)
    return estimator.fit(*training_rows(seed, size))


def awkward_rows(estimator, size):
    """Values at, just under and just over the thresholds, and gaps in every feature."""
    random = np.random.default_rng(1)
    largest = np.finfo(np.float32).max
    rows = np.empty((size, 5), np.float32)
    for feature in range(5):
        cuts = np.concatenate(
            [tree.tree_.threshold[tree.tree_.feature == feature] for tree in estimator]
        )
        cuts = cuts[np.isfinite(cuts)].astype(np.float32)
        near = [cuts, np.nextafter(cuts, largest), np.nextafter(cuts, -largest), [0, -0.0, 1e30]]
        rows[:, feature] = random.choice(np.concatenate(near), size)
    rows[random.random(rows.shape) < 0.15] = np.nan
    return rows


@pytest.fixture(scope="module")
def estimator():
    return fitted()


@pytest.fixture(scope="module")
def forest(estimator):
    return Forest.of(estimator)


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(12, 300), st.sampled_from([1, 3, 40]), st.booleans())
def test_numbers_equal_scikit_learn_and_treeinterpreter(seed, size, leaf, bootstrap):
    estimator = fitted(seed, size, min_samples_leaf=leaf, bootstrap=bootstrap)
    forest, rows = Forest.of(estimator), awkward_rows(estimator, 150)
    scores, contributions = forest.explain(rows, range(5))
    _, baselines, expected = treeinterpreter(estimator, rows)
    assert np.array_equal(forest.predict(rows), scores)
    assert np.abs(scores - estimator.predict_proba(rows)[:, 1]).max() < 1e-12
    assert np.abs(contributions - expected).max() < 1e-12
    assert np.abs(forest.baseline - baselines).max() < 1e-12
    assert np.abs(forest.baseline + contributions.sum(axis=1) - scores).max() < 1e-12


def test_a_split_of_missing_from_present_keeps_the_largest_float_on_the_left():
    inputs = np.array([[1], [2], [np.nan], [np.nan]], np.float32)
    estimator = RandomForestClassifier(1, bootstrap=False).fit(inputs, [0, 0, 1, 1])
    assert np.isinf(estimator[0].tree_.threshold[0])
    assert Forest.of(estimator).predict([[np.finfo(np.float32).max], [np.nan]]).tolist() == [0, 1]


def test_a_group_is_the_sum_of_its_features(estimator, forest):
    rows = awkward_rows(estimator, 20)
    _, by_feature = forest.explain(rows, range(5))
    assert forest.explain(rows, GROUPS)[1] == pytest.approx(by_feature @ np.eye(3)[GROUPS])


def test_results_do_not_depend_on_batches_threads_or_layout(estimator, forest):
    rows = awkward_rows(estimator, 2 * trees.BLOCK_ROWS + 7)
    whole = np.column_stack(forest.explain(rows, GROUPS))
    threaded = np.column_stack(forest.explain(np.asfortranarray(rows), GROUPS, jobs=3))
    pieces = [np.column_stack(forest.explain(part, GROUPS)) for part in np.split(rows, [0, 1, 500])]
    assert whole.tobytes() == threaded.tobytes() == np.vstack(pieces).tobytes()


def test_a_new_process_gives_the_compiled_numbers_without_heavy_imports(
    estimator, forest, tmp_path
):
    rows = awkward_rows(estimator, 200)
    np.savez_compressed(tmp_path / "forest.npz", **forest.arrays())
    np.save(tmp_path / "rows.npy", rows[:50])
    program = f"""
import sys, numpy as np
from deogen.model.forest import Forest
explained = Forest(**np.load("forest.npz")).explain(np.load("rows.npy"), {GROUPS})
np.save("explained.npy", np.column_stack(explained))
assert not {{"numba", "sklearn"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    compiled = np.column_stack(forest.explain(rows, GROUPS))[:50]
    assert np.load(tmp_path / "explained.npy").tobytes() == compiled.tobytes()


def test_compiles_where_no_cache_can_be_written(estimator, forest, monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)
    trees.compiled_walk.cache_clear()
    rows = awkward_rows(estimator, 200)
    assert forest.predict(rows) == pytest.approx(estimator.predict_proba(rows)[:, 1])
    assert trees.compiled_walk().stats.cache_path is None


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("n_features", lambda count: count - 1),
        ("n_features", lambda count: count.repeat(2)),
        ("tree_splits", lambda splits: splits + 1),
        ("tree_splits", lambda splits: splits[:0]),
        ("split_bits", lambda bits: np.packbits(np.sort(np.unpackbits(bits)))),
        ("split_bits", lambda bits: bits[:-1]),
        ("split_bits", lambda bits: bits * 0),
        ("split_bits", lambda bits: bits | 255),
        ("columns", lambda columns: columns + 1),
        ("columns", lambda columns: -columns.astype(int)),
        ("thresholds", lambda thresholds: thresholds * np.nan),
        ("thresholds", lambda thresholds: thresholds[1:]),
        ("thresholds", lambda thresholds: thresholds.astype(str)),
        ("leaf_counts", lambda counts: counts * 0),
        ("leaf_counts", lambda counts: counts.T),
    ],
)
def test_damaged_arrays_are_refused(forest, name, damage):
    arrays = forest.arrays()
    with pytest.raises(DamagedTreesError):
        Forest(**arrays | {name: damage(arrays[name])})


def reachable(trees, nodes):
    for node in nodes:
        yield node
        yield from reachable(trees, trees.children[2 * node : 2 * node + 2])


@given(st.data())
def test_any_shape_that_is_accepted_can_be_walked(forest, data):
    is_split = np.unpackbits(forest.arrays()["split_bits"])
    swapped = data.draw(st.lists(st.integers(0, len(is_split) - 1), max_size=6, unique=True))
    is_split[swapped] = is_split[swapped[::-1]]
    try:
        trees = Forest(**forest.arrays() | {"split_bits": np.packbits(is_split)})._trees
    except DamagedTreesError:
        return
    assert sorted([*trees.roots, *trees.children]) == list(range(len(trees.values)))
    assert set(reachable(trees, trees.roots)) == set(range(len(trees.values)))


@pytest.mark.parametrize(
    ("rows", "groups"),
    [
        (np.zeros((2, 4)), GROUPS),
        (np.zeros(5), GROUPS),
        (np.full((2, 5), np.inf), GROUPS),
        (np.zeros((2, 5)), GROUPS[1:]),
        (np.zeros((2, 5)), [0, 1, 2, 3, -1]),
    ],
)
def test_unusable_rows_and_groups_are_refused(forest, rows, groups):
    with pytest.raises(ValueError, match="feature"):
        forest.explain(rows, groups)


def test_forests_that_counts_cannot_describe_are_refused():
    with pytest.raises(ValueError, match="fractional weights"):
        Forest.of(fitted(class_weight={False: 1, True: 1.3}, bootstrap=False))
    with pytest.raises(ValueError, match="two classes"):
        Forest.of(RandomForestClassifier(1).fit([[0], [1]], [1, 1]))


def test_the_check_passes_a_forest_and_stops_another(estimator, forest):
    inputs, _ = training_rows()
    assert check_against_treeinterpreter(estimator, forest, inputs) < 1e-12
    with pytest.raises(ExplanationMismatchError):
        check_against_treeinterpreter(estimator, Forest.of(fitted(seed=1)), inputs)


def test_the_check_tries_gaps_that_the_rows_lack(estimator, forest):
    misrouted = Forest(**forest.arrays() | {"columns": forest.arrays()["columns"] ^ 1})
    with pytest.raises(ExplanationMismatchError):
        check_against_treeinterpreter(estimator, misrouted, np.nan_to_num(training_rows()[0]))
