import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from deogen.io.files import shipped
from deogen.prediction.api import predict
from deogen.prediction.result import EXPLANATION_KEYS, KEYS
from deogen.report import report
from deogen.server import api
from deogen.server.application import create_application
from deogen.server.models import ServedModels
from deogen.variants.proteome import human_proteome

N45S = {"protein": "P36897", "change": "N45S"}


def test_the_api_the_command_line_and_python_give_the_same_numbers(client, run):
    printed = json.loads(run("predict", "P36897", "N45S", "--explain", "--format", "json")[1])
    single = client.get("/api/predict", params=N45S | {"explain": True}).json()
    batch = client.post("/api/predict?explain=true", json={"variants": [["P36897", "N45S"]]}).json()
    scanned = client.get("/api/scan?protein=P36897&explain=true").json()
    (row,) = [row for row in scanned if row["variant"] == "N45S"]
    assert single == predict("P36897", "N45S").as_dict(explain=True) == printed[0] == batch[0]
    assert {key: row[key] for key in single} == single and len(scanned) == 503 * 19
    assert client.get("/api/report", params=N45S).text == report("P36897", "N45S").html


def test_an_explanation_tells_the_change_from_the_gene(client):
    answer, prediction = client.get("/api/explain", params=N45S).json(), predict("P36897", "N45S")
    assert answer["result"] == prediction.as_dict(explain=True)
    parts = prediction.baseline + answer["from_change"] + answer["from_gene"]
    assert parts == pytest.approx(prediction.score) and answer["from_gene"] != 0
    assert answer["withheld"] == (prediction.withheld.note or None)
    assert answer["report_text"] == prediction.report_text


def test_the_documented_keys_are_the_real_ones(client):
    documented = client.get("/openapi.json").json()["components"]["schemas"]["Result"]
    assert tuple(documented["properties"]) == KEYS + EXPLANATION_KEYS
    assert list(client.get("/api/predict", params=N45S).json()) == documented["required"]


@pytest.mark.parametrize(
    "query", ["P36897", "tgfbr1", "TGF-beta receptor type-1", "LQCFCHLCTKDNFTCV", "NP_004603.1"]
)
def test_search_completes_ids_symbols_names_and_sequences(client, query):
    first = client.get("/api/proteins", params={"q": query}).json()[0]
    assert (first["accession"], first["gene"], first["length"]) == ("P36897", "TGFBR1", 503)


def test_a_protein_may_be_given_as_its_sequence(client):
    asked = N45S | {"protein": human_proteome()["P36897"].sequence}
    assert client.get("/api/predict", params=asked).json()["gene"] == "TGFBR1"


@pytest.mark.parametrize(
    ("protein", "change", "status"),
    [
        ("P36897", "A45S", "reference_mismatch"),
        ("P36897", "N999S", "out_of_range"),
        ("TP53", "R213*", "not_missense"),
        ("NOSUCHGENE", "N45S", "unknown_protein"),
    ],
)
def test_a_bad_variant_gets_the_command_lines_sentence(client, run, protein, change, status):
    asked = {"protein": protein, "change": change}
    response = client.get("/api/predict", params=asked)
    assert (response.status_code, response.json()["status"]) == (422, status)
    assert run("predict", protein, change)[2].endswith(f": {response.json()['reason']}\n")
    assert (
        client.get("/view/explanation", params=asked).json()["reason"] == response.json()["reason"]
    )


@given(st.text(max_size=20), st.text(max_size=10) | st.just(""))
def test_no_text_makes_the_server_fail(client, protein, change):
    asked = {"protein": protein, "change": change, "q": protein}
    for path in ("/api/predict", "/api/proteins", "/view/explanation", "/view/suggestions"):
        assert client.get(path, params=asked).status_code in (200, 400, 422)
    rows = client.post("/api/predict", json={"variants": [protein, [protein, change]]}).json()
    assert len(rows) == 2 and all(row["score"] is not None or row["reason"] for row in rows)


def test_a_batch_keeps_its_order_and_its_bad_rows(client):
    batch = {"variants": ["R175H", "R213*", "TGFBR1:N45S"], "protein": "TP53"}
    rows = client.post("/api/predict", json=batch).json()
    assert [(row["gene"], row["status"]) for row in rows] == [
        ("TP53", "ok"),
        ("TP53", "not_missense"),
        ("TGFBR1", "ok"),
    ]
    assert client.post("/api/predict", json={"variants": []}).json() == []


@pytest.mark.parametrize("body", ["{", "[]", '{"variants": [1]}', '{"variants": [["TP53"]]}'])
def test_a_malformed_batch_gets_a_sentence(client, body):
    response = client.post(
        "/api/predict", content=body, headers={"Content-Type": "application/json"}
    )
    assert response.status_code == 400 and response.json()["reason"].startswith("At 'body")


def test_too_many_variants_are_refused_before_any_is_scored(client, monkeypatch):
    monkeypatch.delattr(api, "predict_tables")
    response = client.post("/api/predict", json={"variants": ["TP53 R175H"] * 100_001})
    assert response.status_code == 413 and "100,000 variants" in response.json()["reason"]


def test_large_batches_do_not_hold_up_other_requests(client, monkeypatch):
    started, release, real = threading.Semaphore(0), threading.Event(), api.predict_tables

    def stalled(variants, **options):
        started.release()
        assert release.wait(60)
        return real(variants[:1], **options)

    monkeypatch.setattr(api, "predict_tables", stalled)
    batch = {"variants": ["TP53 R175H"] * (api.LARGE_BATCH + 1)}
    with ThreadPoolExecutor(8) as pool:
        waiting = [pool.submit(client.post, "/api/predict", json=batch) for _ in range(8)]
        assert started.acquire(timeout=60) and started.acquire(timeout=60)
        answered = client.get("/api/predict", params=N45S)
        overtaken = not any(request.done() for request in waiting)
        release.set()
    assert answered.status_code == 200 and overtaken
    assert [request.result().status_code for request in waiting] == [200] * 8


@pytest.mark.parametrize("model", ["deogen2", str(shipped("models") / "default"), "./default"])
def test_only_the_models_that_it_was_started_with_are_used(client, model):
    response = client.get("/api/predict", params=N45S | {"model": model})
    assert response.status_code == 400 and response.json()["reason"].endswith("choose default.")


@pytest.mark.shared
def test_deogen2_answers_with_the_papers_eleven_features(shared_data, monkeypatch):
    monkeypatch.setenv("DEOGEN_MIRROR", str(shared_data))
    client = TestClient(create_application(ServedModels()), "http://localhost")
    asked = N45S | {"model": "deogen2", "explain": True}
    answer = client.get("/api/predict", params=asked).json()
    assert answer == predict("P36897", "N45S", model="deogen2").as_dict(explain=True)
    assert " ".join(answer["contributions"]) == "PR CI LO EF PF IN RV GD RE ES PA"
    assert "Interaction interface" in client.get("/api/report", params=asked).text
