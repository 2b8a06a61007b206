import pytest

from deogen.prediction.api import predict
from deogen.prediction.predictor import load_predictor

N45S = {"protein": "P36897", "change": "N45S"}


def test_a_files_note_stays_text(client):
    page = client.get("/view/explanation", params=N45S | {"note": "<img src=x>"}).text
    assert "&lt;img src=x&gt;" in page and "<img" not in page


@pytest.mark.parametrize("claimed", ["PP3_very_strong", "BP4_very_strong", "anything"])
def test_a_request_cannot_award_evidence(client, claimed):
    page = client.get("/view/explanation", params=N45S | {"evidence": claimed}).text
    assert f"Evidence: {predict('P36897', 'N45S').evidence.replace('_', ' ')}<" in page


def test_the_models_view_gives_its_cards_figures(client):
    model, page = load_predictor().model, client.get("/view/model").text
    assert f"{model.card.figures['overall']['metrics']['auc']['value']:.3f}" in page
    assert all(
        f"{threshold:.3f}" in page for threshold in model.card.calibration.thresholds.values()
    )
