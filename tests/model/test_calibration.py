import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats

from deogen.model import calibration
from deogen.model.calibration import (
    EVIDENCE_NAMES,
    REQUIRED_RATIOS,
    Calibration,
    calibrate,
    observed_ratios,
    ratios_by_points,
)
from deogen.stats import gene_balanced_weights


@pytest.fixture(autouse=True, scope="module")
def _fewer_bootstraps():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(calibration, "BOOTSTRAPS", 400)
        yield


def scored(size, separation=2.5, seed=0):
    """Scores whose likelihood ratio is exactly score / (1 - score); 30% are pathogenic."""
    random = np.random.default_rng(seed)
    pathogenic = random.random(size) < 0.3
    return special.expit(separation * random.normal(separation * (pathogenic - 0.5))), pathogenic


def test_ratios_give_the_published_posteriors():
    odds = (
        calibration.PRIOR
        / (1 - calibration.PRIOR)
        * np.array([REQUIRED_RATIOS[n] for n in (1, 2, 4, 8)])
    )
    assert odds / (1 + odds) == pytest.approx([0.0999, 0.2108, 0.6073, 0.9811], abs=1e-4)
    assert (REQUIRED_RATIOS[3], 1 / REQUIRED_RATIOS[-3]) == pytest.approx((13.9, 13.9), abs=0.05)
    assert (EVIDENCE_NAMES[3], EVIDENCE_NAMES[-8]) == ("PP3_moderate", "BP4_very_strong")


def test_thresholds_lie_just_on_the_safe_side_of_the_true_ones():
    thresholds = calibrate(*scored(100_000), seed=0).thresholds
    for level in (-4, -3, -2, -1, 1, 2, 3, 4):
        excess = special.logit(thresholds[level]) - np.log(REQUIRED_RATIOS[level])
        assert 0 < np.sign(level) * excess < 0.7


@settings(max_examples=8)
@given(st.integers(500, 20_000), st.floats(0.5, 4), st.integers(0, 99))
def test_levels_are_monotone_and_hold_on_fresh_scores(size, separation, seed):
    found = calibrate(*scored(size, separation, seed), seed)
    assert (np.diff(found.points(np.linspace(0, 1, 2001))) >= 0).all()
    assert Calibration.from_json(json.loads(json.dumps(found.as_json()))) == found
    scores, pathogenic = scored(100_000, separation, seed + 100)
    entries = ratios_by_points(found.points(scores), pathogenic, np.arange(100_000) % 50, seed)
    assert all(entry["holds"] for entry in entries if entry["points"])


def test_a_few_perfect_labels_do_not_prove_very_strong_evidence():
    def levels(count):
        return calibrate(np.repeat([0.1, 0.9], count), np.repeat([0, 1], count), 0).points(
            [0.1, 0.5, 0.9]
        )

    assert levels(300).tolist() == [-4, 0, 4]
    assert levels(5000).tolist() == [-8, 0, 8]


def test_uninformative_reversed_or_scarce_labels_give_no_levels():
    scores, pathogenic = scored(5000)
    assert not calibrate(scores, pathogenic[::-1], 0).thresholds
    assert not calibrate(1 - scores, pathogenic, 0).thresholds
    assert not calibrate(scores[:200], pathogenic[:200], 0).thresholds
    assert not calibrate(scores, pathogenic, 0, genes=np.arange(5000) % 3).thresholds
    assert not calibrate([], [], 0).points([0, 1]).any()


def test_evidence_that_rests_on_one_gene_is_not_awarded():
    scores, pathogenic = scored(6000, separation=0.1)
    genes = np.arange(6000) // 60
    scores[:600], pathogenic[:600], genes[:600] = 0.95, True, 0
    assert calibrate(scores, pathogenic, 0).points(0.95) == 4
    assert calibrate(scores, pathogenic, 0, genes).points(0.95) == 0


def test_a_score_on_a_threshold_gets_pp3_but_not_bp4():
    levels = Calibration({2: 0.8, 1: 0.6, -1: 0.2}).points([0.199, 0.2, 0.599, 0.6, 0.8])
    assert levels.tolist() == [-1, 0, 0, 1, 2]


@pytest.mark.parametrize(
    "stored",
    [{"PP3": 0.5}, {"PP3_strong": 0.5, "PP3_moderate": 0.6}, {"BP4_strong": float("nan")}],
)
def test_damaged_thresholds_are_refused(stored):
    with pytest.raises(ValueError, match="evidence"):
        Calibration.from_json(stored)


def test_observed_ratios_and_their_intervals():
    sizes = [400, 500, 100, 700, 100, 200]
    levels, pathogenic = np.repeat([-1, 0, 2, 0, 2, 3], sizes), np.repeat([0, 1], 1000)
    entries = observed_ratios(levels, pathogenic, np.arange(2000), seed=0)
    json.dumps(entries, allow_nan=False)
    assert [entry["ratio"] for entry in entries] == [0, 1.4, 1, None]
    assert [entry["holds"] for entry in entries] == [True, None, False, True]
    assert [entry["points"] for entry in entries] == [-1, 0, 2, 4]

    wilson = stats.binomtest(200, 200).proportion_ci(method="wilson").low
    assert (entries[3]["low"], entries[3]["high"]) == (pytest.approx(wilson / (1 - wilson)), None)
    assert (entries[2]["low"], entries[2]["high"]) == pytest.approx(
        stats.contingency.relative_risk(100, 1000, 100, 1000).confidence_interval(), rel=0.08
    )
    assert observed_ratios([1, 2], [True, True], [0, 1], seed=0) == []


@pytest.mark.parametrize(
    ("pathogenic", "benign", "certainty"),
    [(400, 100, "shown"), (26, 10, "likely"), (20, 10, "possible"), (150, 100, "contradicted")],
)
def test_a_level_holds_unless_its_interval_contradicts_it(pathogenic, benign, certainty):
    points = np.repeat([1, 0, 1, 0], [pathogenic, 1000 - pathogenic, benign, 1000 - benign])
    labels = np.repeat([True, False], 1000)
    given = ratios_by_points(points, labels, np.arange(2000))[1]
    assert (given["certainty"], given["holds"]) == (certainty, certainty != "contradicted")


def test_a_score_that_only_knows_the_gene_earns_no_level_once_genes_are_balanced():
    random = np.random.default_rng(0)
    genes = random.integers(2000, size=20_000)
    scores = np.linspace(0.05, 0.95, 2000)[genes]
    pathogenic = random.random(len(genes)) < scores
    weights = gene_balanced_weights(pathogenic, genes)
    assert calibrate(scores, pathogenic, 0, genes).thresholds
    assert not calibrate(scores, pathogenic, 0, genes, weights).thresholds


def test_a_level_must_hold_among_the_variants_that_would_get_it():
    scores, pathogenic = scored(20_000)
    # These verdicts take PP3 from most pathogenic variants, and from no benign one.
    deleterious = ~pathogenic | (np.arange(len(scores)) % 5 == 0)
    free = calibrate(scores, pathogenic, 0).thresholds
    applied = calibrate(scores, pathogenic, 0, deleterious=deleterious).thresholds
    assert special.logit(applied[1]) - special.logit(free[1]) == pytest.approx(np.log(5), abs=0.5)
