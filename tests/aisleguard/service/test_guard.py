"""Who is let in, and the limits. These run the application in this process, with no workers."""

import socket
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

from aisleguard.runs import run_folder
from aisleguard.runs.faults import StoppedError
from aisleguard.service import settings, work
from aisleguard.service.app import create_app, own_data
from aisleguard.service.errands import Errands
from aisleguard.service.job_runner import JobRunner
from aisleguard.service.jobs import JobQueue
from aisleguard.service.settings import ServiceSettings
from aisleguard.service.state import Service
from scenarios.load import load
from warehouse.errors import InputError

TOKEN = "a token for this test only"
BEARER = {"authorization": f"Bearer {TOKEN}"}
HEADERS = {"host": "localhost:8000", "connection": "close"}


class InThisProcess:
    async def run(self, function, *arguments):
        return function(*arguments)


@contextmanager
def client_for(data, errands=None, **options):
    """Nothing takes jobs from this service's queue."""
    chosen = ServiceSettings(data, at_once=0, **options)
    with own_data(chosen):
        app = create_app(chosen)
        app.state.service = Service(chosen, JobQueue(data), JobRunner(chosen), errands or InThisProcess())
        server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
        with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as thread:
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread.submit(server.run, [listener])
            try:
                with httpx.Client(base_url=url, headers=HEADERS, timeout=300, trust_env=False) as client:
                    client.service = app.state.service
                    yield client
            finally:
                server.should_exit = True


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"host": "127.0.0.1:8000", "origin": "http://127.0.0.1:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "elsewhere.test:8000"}, 403),
        ({"host": "localhost.elsewhere.test"}, 403),
        ({"host": "elsewhere.test", "origin": "http://elsewhere.test"}, 403),
        ({"origin": "http://elsewhere.test"}, 403),
        ({"origin": "http://localhost:9000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
    ],
)
def test_loopback_refuses_foreign_hosts_and_origins(tmp_path, headers, status):
    with client_for(tmp_path) as client:
        assert client.get("/api/studies", headers=headers).status_code == status
        assert client.post("/api/session", headers=headers).status_code == status


@pytest.mark.parametrize("token", [None, "short"])
def test_another_address_needs_a_token(command, monkeypatch, token):
    monkeypatch.setattr("aisleguard.cli.serve._listen", lambda host, port: pytest.fail("it went on to listen"))
    if token:
        monkeypatch.setenv("AISLEGUARD_TOKEN", token)
    done = command("serve", "--host", "0.0.0.0")
    assert done.returncode == 2 and "Set AISLEGUARD_TOKEN to 16 or more" in done.stderr


def test_every_route_but_the_page_and_health_needs_the_token(tmp_path):
    with client_for(tmp_path, loopback=False, token=TOKEN) as client:
        paths = client.get("/openapi.json", headers=BEARER).json()["paths"]
        routes = [(method, path) for path, methods in paths.items() for method in methods if path != "/healthz"]
        assert len(routes) > 15
        for headers in ({}, {"authorization": "Bearer wrong"}, {"authorization": TOKEN}, {"cookie": "aisleguard=1"}):
            assert {client.request(method, path, headers=headers).status_code for method, path in routes} == {401}
        assert [client.get(path).status_code for path in ("/", "/page/main.js", "/healthz")] == [200] * 3
        assert client.get("/api/studies", headers={**BEARER, "host": "aisleguard.test"}).json() == []


def test_the_sign_in_cookie_only_reads(tmp_path):
    with client_for(tmp_path, loopback=False, token=TOKEN) as client:
        cookie = client.post("/api/session", headers=BEARER).headers["set-cookie"]
        assert "HttpOnly" in cookie and TOKEN not in cookie
        assert client.get("/api/studies").status_code == 200
        assert client.post("/api/policies/rollback", json={"by": "a", "reason": "b"}).status_code == 401
        client.delete("/api/session", headers=BEARER)
        assert client.get("/api/studies").status_code == 401


def test_uploads_and_the_queue_have_limits(kit, tmp_path, monkeypatch):
    for name, value in {"QUEUE": 2, "FILES": 1, "UPLOAD_BYTES": 5000}.items():
        monkeypatch.setattr(settings, name, value)
    scenario = ("scenario", ("yard.toml", kit.yard))
    with client_for(tmp_path) as client:
        assert (
            client.post("/api/studies", files=[scenario, ("files", ("a", "a")), ("files", ("b", "b"))]).status_code
            == 422
        )
        of_unstated_length = iter([b'--x\r\nContent-Disposition: form-data; name="scenario"\r\n\r\n' + b"#" * 5000])
        headers = {"content-type": "multipart/form-data; boundary=x"}
        assert client.post("/api/studies", content=of_unstated_length, headers=headers).status_code == 413
        answers = [client.post("/api/studies", files=[scenario]) for _ in range(3)]
        assert [answer.status_code for answer in answers] == [202, 202, 429]
        assert len(list((tmp_path / "studies").iterdir())) == 2
        client.post(f"/api/studies/{answers[0].json()['id']}/cancel")
        assert client.post("/api/studies", files=[scenario]).status_code == 202


def test_a_check_has_a_time_limit(kit, tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "CHECK_S", 0)
    with client_for(tmp_path, Errands()) as client:
        response = client.post("/api/studies", files={"scenario": kit.yard.encode()})
    assert response.status_code == 422 and "more than the limit of 0 s" in response.text


def test_a_study_that_kills_its_worker_three_times_fails(tmp_path):
    jobs = JobQueue(tmp_path)
    jobs.add("one", "study", "yard", {})
    statuses = []
    while jobs.take(but=()):
        jobs.worker_died("one", "it died")
        statuses.append(jobs.get("one").status)
    assert statuses == ["queued", "queued", "failed"]


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (InputError("it cannot be read", "floor.file"), "floor.file: it cannot be read"),
        (StoppedError("the disk may be full"), "the disk may be full"),
        (KeyError("private"), "aisleguard met an error of its own (KeyError). See the server's log"),
    ],
)
def test_a_study_that_raises_fails_and_says_why(tmp_path, error, message):
    jobs = JobQueue(tmp_path)
    jobs.add("one", "study", "yard", {})
    outcome = Future()
    outcome.set_exception(error)
    JobRunner(ServiceSettings(tmp_path))._settle(jobs.take(but=()), outcome)
    assert (jobs.get("one").status, jobs.get("one").error) == ("failed", message)


def test_a_study_that_another_version_began_starts_again(kit, yard, tmp_path, monkeypatch):
    with client_for(tmp_path / "data", jobs=1) as client:
        study = client.post("/api/studies", files={"scenario": ("yard.toml", kit.yard)}).json()["id"]
        service = client.service
        with monkeypatch.context() as earlier:
            earlier.setattr(run_folder, "CODE_VERSION", "an earlier one")
            with run_folder.claim(service.settings.run(study), load(yard)):
                pass
        assert work.run_job(service.settings, service.jobs.get(study))["verdicts"][0]["agent"] == "q-learning"
