import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import deogen
from deogen.model.calibration import Calibration
from deogen.prediction import panel
from deogen.stats import gene_balanced_weights

GENERAL = Calibration({-2: 0.1, -1: 0.25, 1: 0.75, 2: 0.9})


def moved(count, shift, separation=2.0, seed=0):
    """How far the thresholds move, in log-odds, where every score is too high by `shift`."""
    random, pathogenic = np.random.default_rng(seed), np.arange(count) % 2 == 0
    scores = expit(2 * random.normal(separation * (pathogenic - 0.5)) + shift)
    weights = gene_balanced_weights(pathogenic, np.zeros(count))
    own = panel.adapted(GENERAL, scores, pathogenic, weights, np.arange(count), seed).thresholds
    return {points: logit(own[points]) - logit(GENERAL.thresholds[points]) for points in own}


@pytest.mark.parametrize("seed", range(3))
def test_twenty_labels_move_the_thresholds_little_and_five_hundred_a_lot(seed):
    few, many = (moved(count, 1.5, seed=seed) for count in (20, 500))
    assert max(map(abs, few.values())) < 0.7
    assert 1.1 < many[1] < 2.2
    assert 0.6 < many[-1] < 1.6


def test_thresholds_stay_where_the_general_ones_are_right():
    assert max(map(abs, moved(5000, 0).values())) < 0.25


def test_a_gene_whose_labels_oppose_the_scores_gets_no_level():
    assert moved(2000, 0, separation=-1) == {}


def test_the_lines_are_scikit_learns():
    totals = np.full((1, len(panel._LOG_ODDS)), 10.0)
    positives = np.random.default_rng(0).binomial(10, expit(0.6 * panel._LOG_ODDS - 1))[None]
    fitted = LogisticRegression(C=1e9, tol=1e-8).fit(
        np.tile(panel._LOG_ODDS, 2)[:, None],
        np.repeat([1, 0], totals.size),
        np.r_[positives[0], (totals - positives)[0]],
    )
    ours = panel._logistic_lines(positives, totals)[:, 0]
    assert ours == pytest.approx([fitted.intercept_[0], fitted.coef_[0, 0]], abs=1e-4)


@pytest.fixture(scope="module")
def labels():
    """Model-labelled: only the highest scores of TP53 are called pathogenic."""
    rows = deogen.scan("TP53").query("status == 'ok'").sample(600, random_state=0)
    noise = np.random.default_rng(0).logistic(size=len(rows))
    harmful = logit(rows.evidence_score) + noise > 1.5
    rows = rows.assign(label=np.where(harmful, "pathogenic", "benign"))
    lone = pd.DataFrame({"gene": ["HRAS"], "variant": ["G12V"], "label": ["pathogenic"]})
    return pd.concat([rows[list(lone)], lone])


def test_the_command_changes_only_the_levels_of_the_labelled_gene(run, labels, tmp_path):
    labels.to_csv(tmp_path / "labels.csv", index=False)
    status, output, _ = run("calibrate", "--labels", tmp_path / "labels.csv", "-o", tmp_path / "m")
    assert status == 0
    assert "Thresholds for TP53" in output and "one class: HRAS" in output
    assert "Thresholds of a panel" in (tmp_path / "m/card.md").read_text("utf-8")
    before, after = (deogen.scan("TP53", model=model) for model in ("default", tmp_path / "m"))
    assert after.score.equals(before.score) and after.model[0] != before.model[0]
    assert (after.evidence_points > 0).sum() < 0.8 * (before.evidence_points > 0).sum()
    before, after = (deogen.scan("HRAS", model=model) for model in ("default", tmp_path / "m"))
    assert after.drop(columns="model").equals(before.drop(columns="model"))


@pytest.mark.parametrize(
    ("rows", "options", "words"), [(4, [], "too few"), (600, ["--model", "deogen2"], "no evidence")]
)
def test_what_cannot_be_calibrated_is_refused(run, labels, tmp_path, rows, options, words):
    labels.head(rows).to_csv(tmp_path / "labels.csv", index=False)
    arguments = "--labels", tmp_path / "labels.csv", "-o", tmp_path / "m", *options
    status, _, log = run("calibrate", *arguments)
    assert (status, words in log, (tmp_path / "m/model.npz").exists()) == (2, True, False)
