import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn import metrics as oracle

from deogen import stats

tied_scores = st.integers(-4, 4).map(float) | st.floats(-10, 10)
PAIRS = st.lists(st.tuples(tied_scores, tied_scores), min_size=3, max_size=60).map(np.array)


@st.composite
def labelled(draw, min_size=0):
    rows = draw(st.lists(st.tuples(tied_scores, st.booleans()), min_size=min_size, max_size=25))
    rows += [(draw(tied_scores), True), (draw(tied_scores), False)]
    return tuple(np.array(column) for column in zip(*rows, strict=True))


@settings(max_examples=20)
@given(labelled())
def test_confusion_metrics_equal_scikit_learn(rows):
    scores, pathogenic = rows
    called = scores > 0
    assume(called.any() and not called.all())
    assert stats.confusion_metrics(called, pathogenic) == pytest.approx(
        (
            oracle.recall_score(pathogenic, called),
            oracle.recall_score(~pathogenic, ~called),
            oracle.balanced_accuracy_score(pathogenic, called),
            oracle.precision_score(pathogenic, called),
            oracle.matthews_corrcoef(pathogenic, called),
        )
    )


@settings(max_examples=20)
@given(labelled())
def test_no_threshold_beats_the_best(rows):
    scores, pathogenic = rows
    cuts = np.unique(scores)[:-1]
    assume(len(cuts))
    best = stats.best_threshold(scores, pathogenic)
    assert oracle.matthews_corrcoef(pathogenic, scores > best) == pytest.approx(
        max(np.corrcoef(pathogenic, scores > cut)[0, 1] for cut in cuts)
    )


def test_threshold_separates_neighbouring_floats():
    scores = np.array([np.nextafter(1.0, 0), 1.0])
    assert (scores > stats.best_threshold(scores, [False, True])).tolist() == [False, True]


@pytest.mark.parametrize("seed", range(3))
def test_within_gene_auc_averages_genes_with_five_of_each_class(seed):
    random = np.random.default_rng(seed)
    genes = random.choice(list("ABCDEFGHIJ"), 120)
    pathogenic = random.random(120) < 0.5
    scores = random.integers(0, 5, 120) + pathogenic
    expected = {
        gene: oracle.roc_auc_score(pathogenic[genes == gene], scores[genes == gene])
        for gene in set(genes)
        if np.bincount(pathogenic[genes == gene], minlength=2).min() >= 5
    }
    assert 0 < len(expected) < 10
    found = dict(zip(*stats.gene_aucs(scores, pathogenic, genes), strict=True))
    assert found == pytest.approx(expected)
    assert stats.within_gene_auc(scores, pathogenic, genes) == pytest.approx(
        np.mean(list(expected.values()))
    )


@given(st.lists(st.tuples(tied_scores, tied_scores), min_size=2, max_size=25))
def test_spearman_equals_scipy(pairs):
    first, second = zip(*pairs, strict=True)
    assume(len(set(first)) > 1 and len(set(second)) > 1)
    assert stats.spearman(first, second) == pytest.approx(spearmanr(first, second)[0])


def test_undefined_measures_are_none():
    assert stats.auc([0.1, 0.9], [True, True]) is None
    assert stats.auc([], []) is None
    assert stats.within_gene_auc([0.1, 0.9], [False, True], ["A", "A"]) is None
    assert stats.within_gene_auc([], [], []) is None
    assert stats.spearman([1, 1, 1], [1, 2, 3]) is None
    assert stats.spearman([], []) is None
    assert stats.confusion_metrics([False, False], [True, False]) == (0, 1, 0.5, None, None)
    assert stats.confusion_metrics([True, False], [True, True]) == (0.5, None, None, 1, None)


@pytest.mark.parametrize(
    ("measure", "first", "second", "message"),
    [
        (stats.auc, [0.1, np.nan], [0, 1], "left out"),
        (stats.spearman, [1, 2], [1, np.nan], "left out"),
        (stats.auc, [0.1, 0.2], [0, 1, 1], "one value a row"),
        (stats.auc, [0, 1], [0.1, 0.2], "true or false"),
        (stats.confusion_metrics, [0.1, 0.9], [0, 1], "true or false"),
        (stats.best_threshold, [0.1, 0.2], [1, 1], "both classes"),
        (stats.best_threshold, [0.1, 0.1], [0, 1], "different scores"),
    ],
)
def test_unusable_arrays_raise(measure, first, second, message):
    with pytest.raises(ValueError, match=message):
        measure(first, second)


@pytest.mark.parametrize("units", [200, 3 * stats.MOST_LOTS])
def test_spread_is_that_of_independent_units_not_rows(units):
    pathogenic = (np.arange(units) % 2 == 0).repeat(4)
    resamples = stats.Resamples(np.arange(units).repeat(4), 1000, seed=0)
    counts = resamples.class_counts(np.zeros(4 * units, int), 1, pathogenic)[..., 0]
    assert (counts[1] / counts.sum(axis=0)).std() == pytest.approx(0.5 / units**0.5, rel=0.1)
    assert np.array_equal(counts[1], resamples.weights(pathogenic).sum(axis=1))


def test_each_class_of_a_gene_weighs_as_much_as_its_rarer_one():
    weights = stats.gene_balanced_weights([1, 1, 1, 1, 0, 0, 1, 0], list("aaaaaabc"))
    assert weights.tolist() == [0.5, 0.5, 0.5, 0.5, 1, 1, 0, 0]


def test_the_gene_balanced_auc_is_scikit_learns_weighted_one_and_blind_to_the_gene():
    random = np.random.default_rng(0)
    genes = random.integers(20, size=2000)
    pathogenic = random.random(2000) < genes / 20
    scores = (pathogenic + random.normal(size=2000)).round(1)
    weights = stats.gene_balanced_weights(pathogenic, genes)
    expected = oracle.roc_auc_score(pathogenic, scores, sample_weight=weights)
    assert stats.gene_balanced_auc(scores, pathogenic, genes) == pytest.approx(expected)
    assert stats.gene_balanced_auc(genes, pathogenic, genes) == pytest.approx(0.5)


@given(PAIRS)
def test_aucs_agree_with_scikit_learn(pairs):
    scores, truth = pairs[:, 0], pairs[:, 1] > 0
    assume(truth.any() and not truth.all())
    assert stats.auc(scores, truth) == pytest.approx(oracle.roc_auc_score(truth, scores))
    assert stats.average_precision(scores, truth) == pytest.approx(
        oracle.average_precision_score(truth, scores)
    )


@pytest.mark.filterwarnings("ignore:An input array is constant")
@given(PAIRS, st.integers(0, stats.LANES + 5))
def test_each_resampled_correlation_is_scipys_on_the_drawn_rows(pairs, resample):
    scores, truth = np.column_stack([pairs[:, 0], pairs.sum(axis=1)]), pairs[:, 1]
    count = stats.LANES + 6
    ours = stats.resampled_spearman(scores, truth, count, np.random.default_rng(1))
    rows = np.vstack(list(stats.draws([len(truth)], count, np.random.default_rng(1))))[resample]
    expected = [spearmanr(column, truth[rows]).statistic for column in scores[rows].T]
    assert ours.shape == (count, 2)
    assert ours[resample] == pytest.approx(expected, abs=1e-9, nan_ok=True)


@given(PAIRS, st.integers(0, stats.LANES + 5))
def test_each_resampled_auc_is_scikit_learns_and_keeps_both_classes(pairs, resample):
    scores, truth = pairs[:, :1], pairs[:, 1] > 0
    assume(truth.any() and not truth.all())
    ours = stats.resampled_aucs(scores, truth, stats.LANES + 6, np.random.default_rng(1))
    blocks = stats.draws([truth.sum(), (~truth).sum()], stats.LANES + 6, np.random.default_rng(1))
    rows = np.argsort(~truth, kind="stable")[np.vstack(list(blocks))[resample]]
    assert truth[rows].sum() == truth.sum()
    expected = [
        f(truth[rows], scores[rows, 0])
        for f in (oracle.roc_auc_score, oracle.average_precision_score)
    ]
    assert ours[:, resample, 0] == pytest.approx(expected)


def test_a_large_assay_keeps_its_precision():
    random = np.random.default_rng(0)
    truth = random.normal(size=20_000).round(1)
    scores = truth[:, None] + random.normal(size=(20_000, 1))
    ours = stats.resampled_spearman(scores, truth, 1, np.random.default_rng(2))
    rows = next(stats.draws([len(truth)], 1, np.random.default_rng(2)))[0]
    assert ours.item() == pytest.approx(spearmanr(scores[rows, 0], truth[rows]).statistic, abs=1e-9)


@given(PAIRS, st.integers(0, stats.LANES + 5), st.booleans())
def test_each_auc_of_resampled_genes_is_scikit_learns(pairs, resample, balanced):
    scores, truth, genes = pairs[:, :1], pairs[:, 1] > 0, np.arange(len(pairs)) % 4
    weights = stats.gene_balanced_weights(truth, genes) if balanced else np.ones(len(truth))
    resamples = stats.Resamples(genes, stats.LANES + 6, seed=1)
    ours = resamples.aucs(scores, truth, weights)[:, resample, 0]
    drawn = resamples.weights(np.arange(len(truth)))[resample] * weights
    expected = [np.nan, np.nan]
    if drawn[truth].any() and drawn[~truth].any():
        metrics = oracle.roc_auc_score, oracle.average_precision_score
        expected = [metric(truth, scores[:, 0], sample_weight=drawn) for metric in metrics]
    assert ours == pytest.approx(expected, nan_ok=True)
