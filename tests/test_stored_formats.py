"""What a release stored must open in every later one. Never write tests/stored anew.

Each folder there was made by the first release of its format, from invented homologs and scans and
from model-labelled variants, and expected.json holds what that release answered.
"""

import json
import shutil
from pathlib import Path

import pytest

import deogen
from deogen.errors import UnusableFileError
from deogen.prediction.predictor import load_predictor
from deogen.variants.substitution import Variants

STORED = Path(__file__).with_name("stored")
FIRST = STORED / "format-1"
ANSWERS = [
    pytest.param(path.parent / model, answer, id=f"{path.parent.name} {model} {answer['input']}")
    for path in sorted(STORED.glob("*/expected.json"))
    for model, answers in json.loads(path.read_bytes()).items()
    for answer in answers
]


@pytest.mark.parametrize(("model", "expected"), ANSWERS)
def test_a_stored_model_answers_as_it_did(model, expected):
    result, predictor = deogen.predict(expected["input"], model=model), load_predictor(model)
    found = vars(result).copy()
    if predictor.model.has_folds:
        variant = Variants.of([(result.protein.index, result.substitution)])
        (found["held_out"],) = predictor.score_held_out(variant)
    for key, value in expected.items():
        assert found[key] == pytest.approx(value, abs=1e-6), key


def test_a_model_finds_its_atlas_inside_itself(tmp_path):
    model = shutil.copytree(FIRST / "on-own-atlas", tmp_path / "model")
    with pytest.raises(UnusableFileError, match="beside the model as atlas"):
        load_predictor(model)
    shutil.copytree(FIRST / "atlas", model / "atlas")
    assert load_predictor(model).source.folder == model / "atlas"


def test_a_protein_that_an_atlas_lacks_stops_no_other_row(run, tmp_path):
    results = deogen.predict_many(["TP53 R175H", "HBB E7V"], model=FIRST / "on-own-atlas")
    assert results.status.tolist() == ["unsupported", "ok"]
    labels = tmp_path / "labels.csv"
    labels.write_text("gene,change,label\nTP53,R175H,1\nHBB,E7V,1\nBRCA1,P871L,0\n")
    status, _, error = run("train", "--labels", labels, "--atlas", FIRST / "atlas", "-o", tmp_path)
    assert (status, "lacks 2 of the proteins" in error) == (2, True)
