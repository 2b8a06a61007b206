import html

from deogen.model.calibration import Withheld
from deogen.prediction.api import predict
from deogen.prediction.predictor import load_predictor

N45S = {"protein": "P36897", "change": "N45S"}


def test_a_files_note_stays_text(client):
    page = client.get("/view/explanation", params=N45S | {"note": "<img src=x>"}).text
    assert "&lt;img src=x&gt;" in page and "<img" not in page


def test_a_rows_note_can_withhold_evidence_but_no_request_can_award_it(client):
    asked = {"protein": "TP53", "change": "R175H", "evidence": "BP4_strong", "note": "BP4_strong"}
    level = predict("TP53", "R175H").evidence.replace("_", " ")
    assert f">{level}<" in client.get("/view/explanation", params=asked).text
    asked["note"] = Withheld.KNOWN_BENIGN.note
    assert ">Withheld<" in client.get("/view/explanation", params=asked).text


def test_the_models_view_gives_its_cards_figures_and_failures(client):
    card, page = load_predictor().model.card, html.unescape(client.get("/view/model").text)
    assert f"{card.figures['overall']['metrics']['auc']['value']:.3f}" in page
    assert all(f"{threshold:.3f}" in page for threshold in card.calibration.thresholds.values())
    assert all(sentence in page for _, sentence in card.known_failures())
