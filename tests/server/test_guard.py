import pytest
from fastapi.testclient import TestClient

from deogen.server import api, guard
from deogen.server.application import create_application
from deogen.server.models import ServedModels


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:8000", "127.0.0.1:9", "[::1]:8000"])
def test_loopback_names_are_answered(client, host):
    assert client.get("/api/health", headers={"Host": host}).json()["status"] == "ok"


@pytest.mark.parametrize("host", ["lab.example", "localhost.example", "127.0.0.1.example", "[", ""])
def test_other_names_are_answered_only_by_a_server_that_is_open_to_others(client, host):
    assert client.get("/api/health", headers={"Host": host}).status_code == 403
    shared = TestClient(create_application(ServedModels(["default"]), any_host=True))
    assert shared.get("/api/health", headers={"Host": host}).status_code == 200


def test_another_site_may_link_to_the_application_but_not_use_it(client):
    from_elsewhere = {"Sec-Fetch-Site": "cross-site"}
    assert client.get("/", headers=from_elsewhere).status_code == 200
    assert client.get("/api/scan?protein=SLN", headers=from_elsewhere).status_code == 403


def test_results_are_not_cached_and_pages_may_load_nothing_from_elsewhere(client):
    assert client.get("/api/predict?protein=TP53:R175H").headers["Cache-Control"] == "no-store"
    assert client.get("/").headers["Content-Security-Policy"].startswith("default-src 'none'")


@pytest.mark.parametrize("declared", [True, False])
def test_a_body_past_the_limit_is_refused_whether_or_not_it_says_so(client, monkeypatch, declared):
    monkeypatch.setattr(guard, "_LARGEST_BODY", 1000)
    body = b'{"variants": []}' + b" " * 1000
    response = client.post(
        "/api/predict",
        content=body if declared else iter([body]),
        headers={"Content-Type": "application/json"},
    )
    assert (response.status_code, response.json()["status"]) == (413, "too_large")


def test_a_failure_is_logged_without_the_variant(client, monkeypatch, caplog):
    def fail(protein, change, **options):
        raise KeyError(f"{protein} {change}")

    monkeypatch.setattr(api, "predict", fail)
    response = client.get("/api/predict?protein=TP53&change=R175H")
    assert (response.status_code, response.json()["status"]) == (500, "server_error")
    assert "KeyError" in caplog.text and "R175H" not in caplog.text + response.text
