import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import kendalltau, spearmanr
from sklearn.metrics import average_precision_score, roc_auc_score

from deogen.benchmark.measures import Correlation, Separation
from deogen.stats import (
    LANES,
    Resamples,
    draws,
    gene_balanced_weights,
    resampled_aucs,
    resampled_spearman,
)

# Few distinct values make ties common.
VALUES = st.integers(-3, 3).map(float) | st.floats(-1e6, 1e6)
PAIRS = st.lists(st.tuples(VALUES, VALUES), min_size=3, max_size=60).map(np.array)


@given(PAIRS)
def test_correlations_agree_with_scipy_and_flip_with_the_assay(pairs):
    scores, truth = pairs.T
    assume(np.ptp(scores) and np.ptp(truth))
    measure = Correlation()
    for ours, theirs in ((measure.first, spearmanr), (measure.second, kendalltau)):
        assert ours(scores, truth) == pytest.approx(theirs(scores, truth).statistic, abs=1e-12)
        assert ours(scores, -truth) == pytest.approx(-ours(scores, truth), abs=1e-12)


@given(PAIRS)
def test_aucs_agree_with_scikit_learn(pairs):
    scores, truth = pairs[:, 0], pairs[:, 1] > 0
    assume(truth.any() and not truth.all())
    assert Separation().first(scores, truth) == pytest.approx(roc_auc_score(truth, scores))
    assert Separation().second(scores, truth) == pytest.approx(
        average_precision_score(truth, scores)
    )


@pytest.mark.filterwarnings("ignore:An input array is constant")
@given(PAIRS, st.integers(0, LANES + 5))
def test_each_resampled_correlation_is_scipys_on_the_drawn_rows(pairs, resample):
    scores, truth = np.column_stack([pairs[:, 0], pairs.sum(axis=1)]), pairs[:, 1]
    count = LANES + 6
    ours = resampled_spearman(scores, truth, count, np.random.default_rng(1))
    rows = np.vstack(list(draws([len(truth)], count, np.random.default_rng(1))))[resample]
    expected = [spearmanr(column, truth[rows]).statistic for column in scores[rows].T]
    assert ours.shape == (count, 2)
    assert ours[resample] == pytest.approx(expected, abs=1e-9, nan_ok=True)


@given(PAIRS, st.integers(0, LANES + 5))
def test_each_resampled_auc_is_scikit_learns_and_keeps_both_classes(pairs, resample):
    scores, truth = pairs[:, :1], pairs[:, 1] > 0
    assume(truth.any() and not truth.all())
    ours = resampled_aucs(scores, truth, LANES + 6, np.random.default_rng(1))
    blocks = draws([truth.sum(), (~truth).sum()], LANES + 6, np.random.default_rng(1))
    rows = np.argsort(~truth, kind="stable")[np.vstack(list(blocks))[resample]]
    assert truth[rows].sum() == truth.sum()
    expected = [f(truth[rows], scores[rows, 0]) for f in (roc_auc_score, average_precision_score)]
    assert ours[:, resample, 0] == pytest.approx(expected)


def test_a_large_assay_keeps_its_precision():
    random = np.random.default_rng(0)
    truth = random.normal(size=20_000).round(1)
    scores = truth[:, None] + random.normal(size=(20_000, 1))
    ours = resampled_spearman(scores, truth, 1, np.random.default_rng(2))
    rows = next(draws([len(truth)], 1, np.random.default_rng(2)))[0]
    assert ours.item() == pytest.approx(spearmanr(scores[rows, 0], truth[rows]).statistic, abs=1e-9)


@given(PAIRS, st.integers(0, LANES + 5), st.booleans())
def test_each_auc_of_resampled_genes_is_scikit_learns(pairs, resample, balanced):
    scores, truth, genes = pairs[:, :1], pairs[:, 1] > 0, np.arange(len(pairs)) % 4
    weights = gene_balanced_weights(truth, genes) if balanced else np.ones(len(truth))
    resamples = Resamples(genes, LANES + 6, seed=1)
    ours = resamples.aucs(scores, truth, weights)[:, resample, 0]
    drawn = resamples.weights(np.arange(len(truth)))[resample] * weights
    expected = [np.nan, np.nan]
    if drawn[truth].any() and drawn[~truth].any():
        metrics = roc_auc_score, average_precision_score
        expected = [metric(truth, scores[:, 0], sample_weight=drawn) for metric in metrics]
    assert ours == pytest.approx(expected, nan_ok=True)
