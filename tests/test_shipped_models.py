import json
import os
import subprocess
import sys

import numpy as np
import pytest

import deogen
from deogen.prediction.predictor import load_predictor
from deogen.sources.labels import read_labels
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

ELEVEN = ["PR", "CI", "LO", "EF", "PF", "IN", "RV", "GD", "RE", "ES", "PA"]


def paper_model(mirror, cache):
    arguments = "predict", "P36897", "N45S", "--model", "deogen2", "--format", "json", "--explain"
    return subprocess.run(
        [sys.executable, "-m", "deogen", *arguments],
        env=os.environ | {"DEOGEN_MIRROR": str(mirror), "DEOGEN_CACHE": str(cache)},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("name", ["default", "deogen2"])
def test_shipped_models_are_200_trees_validated_by_homology(name):
    model = load_predictor(name).model
    assert (model.scorer.forest.n_trees, model.card.split, model.card.n_folds) == (
        200,
        "homology",
        10,
    )


def test_textbook_variants_are_told_apart():
    harmful = [("HRAS", "G12V"), ("TP53", "R175H"), ("BRCA1", "C61G"), ("CFTR", "G551D")]
    harmless = [("TP53", "P72R"), ("BRCA1", "P871L"), ("BRCA2", "N372H")]
    calls = deogen.predict_many(harmful + harmless).prediction.tolist()
    assert calls == ["deleterious"] * 4 + ["benign"] * 3


def test_a_variant_of_every_protein_is_scored_and_explained():
    proteome = human_proteome()
    ends = Variants(
        np.arange(len(proteome), dtype=np.int32),
        proteome.lengths.astype(np.int32),
        np.zeros(len(proteome), np.uint8),
    )
    ends.mutant[ends.wild_type == 0] = 1
    predictor = load_predictor()
    scores = predictor.score(ends[ends.wild_type < 20], explain=True)
    assert ((scores.score >= 0) & (scores.score <= 1)).all()
    total = predictor.model.baseline + scores.contributions.sum(1)
    np.testing.assert_allclose(total, scores.score, rtol=0, atol=1e-9)


def test_the_papers_model_says_how_to_get_its_tables(tmp_path):
    done = paper_model(tmp_path, tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


@pytest.mark.shared
def test_the_papers_model_shows_all_eleven_features(shared_data, tmp_path):
    (result,) = json.loads(paper_model(shared_data, tmp_path).stdout)
    assert list(result["contributions"]) == list(result["features"]) == ELEVEN
    assert None not in result["features"].values()
    assert result["baseline"] + sum(result["contributions"].values()) == pytest.approx(
        result["score"]
    )


@pytest.mark.shared
def test_the_default_model_trained_on_no_variant_of_the_test_set(shared_data):
    test_set = read_labels([shared_data / "labels/clinvar_2026_test.parquet"]).variants
    assert len(test_set) > 38_000
    assert not load_predictor().model.training_variants.holds(test_set).any()


def test_unstable_haemoglobins_are_not_all_called_benign():
    # Hb Genova, Hb Hammersmith and Hb Torino, each a cause of haemolytic anaemia.
    results = deogen.predict_many(["HBB L29P", "HBB F43S", "HBA1 F44V"])
    assert results.prediction.tolist() == ["deleterious"] * 3
