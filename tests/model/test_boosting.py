import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from deogen.model.boosting import BoostedTrees
from deogen.model.ensemble import DamagedTreesError


@pytest.mark.parametrize("learner", [HistGradientBoostingClassifier, HistGradientBoostingRegressor])
def test_stored_trees_give_scikit_learns_values_with_gaps_in_any_number(learner):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(3000, 5)).round(1).astype(np.float32)
    target = inputs[:, 0] * inputs[:, 1] + random.normal(size=3000) > 0.5
    inputs[random.random(inputs.shape) < 0.1] = np.nan
    with threadpool_limits(1):
        estimator = learner(max_iter=20, random_state=0).fit(inputs[:2000], target[:2000])
        expected = getattr(estimator, "decision_function", estimator.predict)(inputs)
        arrays = BoostedTrees.of(estimator, inputs).arrays()
    values = BoostedTrees(**arrays).predict(inputs)
    np.testing.assert_allclose(values, expected, rtol=0, atol=1e-6)
    few = np.concatenate([BoostedTrees(**arrays).predict(rows) for rows in np.split(inputs, 30)])
    np.testing.assert_array_equal(few, values)
    with pytest.raises(DamagedTreesError):
        BoostedTrees(**arrays | {"leaf_values": arrays["leaf_values"][1:]})
