import signal
import socket

import httpx

from benchmarks.serving import running_server


def test_it_serves_on_loopback_logs_no_variant_and_stops_cleanly():
    with running_server() as server, httpx.Client(base_url=server.url, trust_env=False) as client:
        assert server.url.startswith("http://127.0.0.1:")
        assert list(client.get("/api/health").json()["models"]) == ["default", "deogen2"]
        assert client.get("/api/predict?protein=P36897&change=N45S").json()["status"] == "ok"
        assert client.get("/api/predict?protein=P36897&change=A45S").status_code == 422
        assert client.get("/", headers={"Host": "deogen.example"}).status_code == 403
        # The tests' mirror is empty, so the tables of deogen2 cannot be had.
        lacking = client.get("/api/predict?protein=P36897&change=N45S&model=deogen2")
        assert lacking.status_code == 503 and "DEOGEN_MIRROR" in lacking.json()["reason"]
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait() == 0
        assert server.log.read_text() == f"deogen is at {server.url}/ (Ctrl+C stops it)\n"


def test_a_port_in_use_gets_one_sentence(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, error = run("serve", "--port", taken.getsockname()[1])
    assert status == 2 and "choose another with --host or --port" in error


def test_a_folder_that_is_no_model_is_refused_before_listening(run, tmp_path):
    status, _, error = run("serve", "--port", 0, "--model", tmp_path)
    assert status == 2 and "is not a model" in error
