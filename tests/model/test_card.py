import dataclasses
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import special
from sklearn import metrics as oracle
from sklearn.calibration import calibration_curve

from deogen.model.calibration import Calibration
from deogen.model.card import Card, card_lines, write_card
from deogen.model.validation import OutOfFold, evidence_by_kind, kind_of_gene, summarise

CALIBRATION = Calibration({-1: 0.2, 1: 0.75, 2: 0.9})


def out_of_fold(size=4000):
    """Scores that are poor in shallow alignments, and shifted in each cluster."""
    random = np.random.default_rng(0)
    protein = random.integers(120, size=size)
    cluster, depth = protein // 2, np.array([3, 50, 400])[protein % 3]
    pathogenic = random.random(size) < 0.4
    signal = np.where(depth < 10, 0.7, 2.5) * (pathogenic - 0.5)
    score = special.expit(random.normal(signal) + 0.5 * random.normal(size=60)[cluster])
    return OutOfFold(
        score=score,
        pathogenic=pathogenic,
        deleterious=score > 0.5,
        fold=cluster % 2,
        protein=protein,
        cluster=cluster,
        alignment_depth=depth,
        in_domain=random.random(size) < 0.5,
        in_file=np.column_stack([cluster >= 3, pathogenic & (cluster < 5)]),
        file_names=["clinic_2020.tsv", "a|b <img>\n_[x]_.csv"],
        evidence_score=score,
        points=CALIBRATION.points(score),
    )


def card_of(rows):
    counts = {"rows": 4100, "pathogenic": 1600, "benign": 2400, "repeat": 100}
    files = [{"name": name, "sha256": "ab" * 32, "counts": counts} for name in rows.file_names]
    card = {
        "name": "trial",
        "version": 1,
        "feature_set": "default",
        "atlas": {},
        "layers": {},
        "histograms": {},
        "trained_proteins": "",
        "scanned_proteins": "",
        "why_no_levels": "",
        "split": "homology",
        "seed": 0,
        "n_folds": 2,
        "settings": {"n_estimators": 200},
        "labels": {
            "files": files,
            "counts": {fate: 2 * n for fate, n in counts.items()},
            "not_fitted": 0,
        },
        "scans": ["TP53_scan"],
        "clusters": {"count": 60, "largest_share": 0.03},
        "features": [
            {"code": code, "name": name, "group": group, "meaning": "What it measures."}
            for code, name, group in [
                ("CI", "Conservation", "CI"),
                ("window", "Conservation nearby", "CI"),
                ("PR", "PROVEAN", "PR"),
            ]
        ],
        "threshold": 0.4567,
        "gains": {"CI": 0.01, "PR": 0.05},
        "calibration": CALIBRATION.as_json(),
        "figures": summarise(rows, seed=0),
    }
    return Card.from_json(json.loads(json.dumps(card, allow_nan=False)))


def written(card, folder):
    write_card(card, folder)
    return (folder / "card.md").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def rows():
    return out_of_fold()


@pytest.fixture(scope="module")
def card(rows):
    return card_of(rows)


def test_each_part_has_scikit_learns_figures_for_its_own_rows(rows, card):
    figures = card.figures
    assert [part["name"] for part in figures["depths"]] == [
        "0 to 9 homologs",
        "30 to 99 homologs",
        "300 or more homologs",
    ]
    for part, inside in [
        (figures["overall"], rows.score >= 0),
        (figures["files"][0], rows.in_file[:, 0]),
        (figures["folds"][1], rows.fold == 1),
        (figures["depths"][1], rows.alignment_depth == 50),
        (figures["domains"][1], ~rows.in_domain),
    ]:
        labels, metrics = rows.pathogenic[inside], part["metrics"]
        assert part["variants"] == inside.sum()
        assert (metrics["auc"]["value"], metrics["mcc"]["value"]) == pytest.approx(
            (
                oracle.roc_auc_score(labels, rows.score[inside]),
                oracle.matthews_corrcoef(labels, rows.deleterious[inside]),
            )
        )
        assert all(figure["low"] < figure["value"] < figure["high"] for figure in metrics.values())


def test_intervals_equal_a_plain_bootstrap_over_clusters(rows, card):
    random = np.random.default_rng(1)
    aucs, sensitivities = [], []
    for _ in range(200):
        weights = np.bincount(random.integers(60, size=60), minlength=60)[rows.cluster]
        aucs.append(oracle.roc_auc_score(rows.pathogenic, rows.score, sample_weight=weights))
        sensitivities.append(np.average(rows.deleterious, weights=weights * rows.pathogenic))
    for name, values in [("auc", aucs), ("sensitivity", sensitivities)]:
        figure = card.figures["overall"]["metrics"][name]
        assert figure["high"] - figure["low"] == pytest.approx(3.92 * np.std(values), rel=0.15)


def test_reliability_equals_scikit_learn(rows, card):
    shares, means = calibration_curve(rows.pathogenic, rows.score, n_bins=10)
    bins = card.figures["reliability"]
    assert [entry["pathogenic_share"]["value"] for entry in bins] == pytest.approx(shares)
    assert [entry["mean_score"] for entry in bins] == pytest.approx(means)


def test_one_class_in_few_clusters_gives_no_auc_and_no_interval(card):
    metrics = card.figures["files"][1]["metrics"]
    assert metrics["auc"] == {"value": None, "low": None, "high": None}
    assert metrics["sensitivity"]["value"] > 0
    assert metrics["sensitivity"]["low"] is None


def test_the_card_states_its_data_levels_and_measured_failures(card, tmp_path):
    text = written(card, tmp_path)
    for expected in ["ab" * 32, "research use only", "TP53_scan", "| CI | 0.0100 | CI, window |"]:
        assert expected in text
    assert "| indeterminate | 0 | 0.200 to under 0.750 |" in text
    assert "| PP3_moderate | 2 | 0.900 to 1 |" in text
    assert 'Weaker for "0 to 9 homologs".** AUC' in text
    assert text.count("Weaker for") == 1
    assert "LEAKY" not in text
    plot = ElementTree.parse(tmp_path / "reliability.svg")
    assert len(plot.findall("{*}circle")) == 10


def test_users_names_stay_text(card, tmp_path):
    assert r"| a\|b \<img\> \_\[x\]\_.csv |" in written(card, tmp_path)


def test_leaky_folds_are_marked_everywhere(card, tmp_path):
    leaky = dataclasses.replace(card, split="variant", calibration=Calibration({}))
    assert "LEAKY" in written(leaky, tmp_path).splitlines()[0]
    assert "LEAKY" in (tmp_path / "reliability.svg").read_text()
    assert card_lines(leaky)[0].startswith("WARNING: The folds were split by variant")


def test_the_report_gives_measures_gains_and_threshold(card):
    report = "\n".join(card_lines(card))
    assert f"MCC                {card.figures['overall']['metrics']['mcc']['value']:.3f}" in report
    assert report.index("0.0500  PROVEAN") < report.index("0.0100  Conservation")
    assert "deleterious above 0.457" in report
    assert "WARNING" not in report


def test_a_handful_of_labels_still_gives_a_card(tmp_path):
    rows = dataclasses.replace(out_of_fold(12), evidence_score=None)
    text = written(
        dataclasses.replace(card_of(rows), calibration=Calibration({}), why_no_levels="Too few."),
        tmp_path,
    )
    assert "| Within-gene AUC | undefined |" in text
    assert "Too few." in text


def test_a_band_of_depth_is_found_by_its_numbers(card):
    found = [card.accuracy_at_depth(depth) for depth in (9, 10, 30, 5000)]
    assert [part and part["fewest"] for part in found] == [0, None, 30, 300]


def test_kinds_of_gene_follow_their_training_labels():
    genes = np.repeat([0, 1, 2, 3], [4, 10, 10, 10])
    labels = np.repeat([1, 1, 0, 1, 0, 1, 0], [4, 8, 2, 2, 8, 7, 3]).astype(bool)
    kinds = kind_of_gene(np.array([0, 1, 2, 3, 9]), genes, labels)
    assert kinds.tolist() == [0, 1, 2, 3, 0]
    points, pathogenic = np.array([2, 0, -1, 1, 0]), np.array([1, 1, 1, 0, 0], bool)
    few, *_, whole = evidence_by_kind(points, pathogenic, kinds)
    assert (few["pathogenic_pp3"], few["benign_pp3"]) == (1, 0)
    assert (whole["pathogenic_bp4"], whole["benign_pp3"]) == pytest.approx((1 / 3, 1 / 2))
