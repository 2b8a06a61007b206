import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn import metrics as oracle

from deogen import stats

tied_scores = st.integers(-4, 4).map(float) | st.floats(-10, 10)


@st.composite
def labelled(draw, min_size=0):
    rows = draw(st.lists(st.tuples(tied_scores, st.booleans()), min_size=min_size, max_size=25))
    rows += [(draw(tied_scores), True), (draw(tied_scores), False)]
    return tuple(np.array(column) for column in zip(*rows, strict=True))


@given(labelled())
def test_auc_equals_scikit_learn(rows):
    scores, pathogenic = rows
    assert stats.auc(scores, pathogenic) == pytest.approx(oracle.roc_auc_score(pathogenic, scores))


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
