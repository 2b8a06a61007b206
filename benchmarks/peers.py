"""scikit-learn as a peer, with the shipped forest's own trees."""

from functools import cache

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree._tree import NODE_DTYPE, Tree

from benchmarks.measuring import fastest
from benchmarks.rows import Peer
from deogen.model.forest import TOLERANCE
from deogen.parallel import core_count
from deogen.prediction.predictor import load_predictor
from deogen.variants.substitution import Variants


@cache
def shipped_estimator() -> RandomForestClassifier:
    """The default forest as scikit-learn's again, its nodes in the order that fitting gives."""
    forest = load_predictor().model.scorer.forest
    trees, children = forest._trees, forest._trees.children.reshape(-1, 2)
    pairs = children.tolist()
    estimator = RandomForestClassifier(forest.n_trees, random_state=0)
    estimator.fit(np.eye(2, forest.n_features), [0, 1])
    for root, fitted in zip(trees.roots.tolist(), estimator.estimators_, strict=True):
        order, pending = [], [root]
        while pending:
            order.append(node := pending.pop())
            pending += pairs[node][::-1] if node < len(pairs) else []
        order, place = np.array(order), np.empty(forest.n_nodes, np.intp)
        place[order] = np.arange(len(order))
        is_split = order < len(pairs)
        splits, nodes = order[is_split], np.zeros(len(order), NODE_DTYPE)
        nodes["left_child"] = nodes["right_child"] = -1
        nodes["left_child"][is_split], nodes["right_child"][is_split] = place[children[splits]].T
        nodes["feature"][is_split], nodes["missing_go_to_left"][is_split] = divmod(
            trees.columns[splits], 2
        )
        nodes["threshold"][is_split] = trees.thresholds[splits]
        values = np.column_stack([1 - trees.values[order], trees.values[order]])[:, None]
        state = {"node_count": len(order), "nodes": nodes, "values": np.ascontiguousarray(values)}
        fitted.tree_ = Tree(forest.n_features, np.array([2]), 1)
        fitted.tree_.__setstate__(state | {"max_depth": 0})
    return estimator


def forest_inputs(variants: Variants) -> np.ndarray:
    predictor = load_predictor()
    return predictor.model.scorer.inputs.filled(predictor.score(variants).inputs)


def predict_proba(variants: Variants, *, one_at_a_time: bool = False) -> Peer:
    """Its time on a ready matrix, with a thread for each core that we have. It must agree."""
    scores, estimator = load_predictor().score(variants), shipped_estimator()
    matrix = np.ascontiguousarray(forest_inputs(variants))
    calls = matrix[:, None] if one_at_a_time else [matrix]
    estimator.set_params(n_jobs=1 if one_at_a_time else core_count(None))
    seconds = fastest(lambda: [estimator.predict_proba(rows) for rows in calls])
    theirs = estimator.predict_proba(matrix)[:, 1]
    np.testing.assert_allclose(theirs, scores.score, rtol=0, atol=TOLERANCE)
    return Peer("`predict_proba`", seconds)
