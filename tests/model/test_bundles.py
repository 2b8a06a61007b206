import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

from deogen.model import bundles
from deogen.model.forest import Forest
from deogen.prediction.predictor import load_predictor
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

COLUMN = st.tuples(st.sampled_from(["row", "run", "all"]), st.sampled_from([0, 0.05, 1]))


@pytest.fixture(scope="module")
def estimator():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(500, 4)).round(1)
    labels = inputs.sum(1) + random.normal(size=500) > 0
    inputs[random.random(inputs.shape) < 0.1] = np.nan
    return RandomForestClassifier(8, random_state=0).fit(inputs, labels)


@given(st.lists(COLUMN, min_size=4, max_size=4), st.integers(12, 80), st.integers(0, 1000))
def test_bundles_give_scikit_learns_scores_and_the_rows_own_bits(estimator, columns, longest, seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, longest, 150, endpoint=True)
    run, starts = np.arange(150).repeat(sizes), sizes.cumsum() - sizes
    rows = np.empty((len(run), 4), np.float32)
    for column, (scope, missing) in zip(rows.T, columns, strict=True):
        # Multiples of 0.05 lie on the thresholds too.
        values = np.rint(random.normal(size=len(run)) * 20) / 20
        values[random.random(len(run)) < missing] = np.nan
        column[:] = {"row": values, "run": values[run], "all": values[0]}[scope]
    forest, groups = Forest.of(estimator), [0, 1, 0, 2]
    scores = forest.predict(rows, run_starts=starts)
    np.testing.assert_allclose(scores, estimator.predict_proba(rows)[:, 1], rtol=0, atol=1e-12)
    bundled, alone = (forest.explain(rows, groups, run_starts=s) for s in (starts, None))
    assert np.column_stack(bundled).tobytes() == np.column_stack(alone).tobytes()
    assert scores.tobytes() == alone[0].tobytes()


def test_a_scan_is_bundled_and_equals_its_variants_in_another_order(monkeypatch):
    walked, walk = [], bundles.walk_bundles
    monkeypatch.setattr(bundles, "walk_bundles", lambda *a: walked.append(1) or walk(*a))
    variants, predictor = Variants.all_of(human_proteome()["P01112"]), load_predictor()
    order = np.random.default_rng(0).permutation(len(variants))
    scan, shuffled = (predictor.score(v, explain=True) for v in (variants, variants[order]))
    assert walked == [1]
    assert np.array_equal(scan.score[order], shuffled.score)
    assert np.array_equal(scan.contributions[order], shuffled.contributions)
