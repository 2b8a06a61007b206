import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier

from deogen.model.forest import Forest
from deogen.model.forest_pruning import pruned_for

COLUMN = st.sampled_from(["varied", "gappy", "constant", "missing", "constant with gaps"])


@pytest.fixture(scope="module")
def estimator():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(500, 4))
    labels = inputs.sum(1) + random.normal(size=500) > 0
    inputs[random.random(inputs.shape) < 0.1] = np.nan
    return RandomForestClassifier(8, random_state=0).fit(inputs, labels)


@given(st.lists(COLUMN, min_size=4, max_size=4), st.integers(0, 1000))
def test_pruned_trees_give_scikit_learns_scores(estimator, kinds, seed):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(2000, 4)).astype(np.float32)
    for column, kind in zip(rows.T, kinds, strict=True):
        if "constant" in kind:
            column[:] = column[0]
        column[random.random(2000) < (0.05 if "gap" in kind else kind == "missing")] = np.nan
    forest, expected = Forest.of(estimator), estimator.predict_proba(rows)[:, 1]
    pruned = pruned_for(forest._trees, rows)
    np.testing.assert_allclose(pruned.walk(rows, None, 1)[0] / 8, expected, rtol=0, atol=1e-12)
    np.testing.assert_allclose(forest.predict(rows), expected, rtol=0, atol=1e-12)
    if "constant" in kinds:
        assert pruned.splits_before[-1] < forest._trees.splits_before[-1]
