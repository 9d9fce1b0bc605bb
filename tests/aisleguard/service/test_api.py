"""The HTTP API of a real server process."""

import io
import os
import signal
import socket
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

import aisleguard

ORDERS = "time,pick,drop\n5,P1,D1\n60,P1,D1\n"
WHO = {"by": "pilot manager", "reason": "for the night shift"}


@pytest.fixture(scope="module")
def server(kit, tmp_path_factory):
    with kit.serving(tmp_path_factory.mktemp("data"), hold=tmp_path_factory.mktemp("hold") / "hold") as server:
        yield server


@pytest.fixture
def held(server):
    server.hold.touch()
    yield
    server.hold.unlink(missing_ok=True)


def test_a_study_gives_what_the_command_line_gives(kit, server, tmp_path):
    text = kit.yard.replace("per_hour = 200", 'file = "data/orders.csv"')
    study = server.study(text, [("data/orders.csv", ORDERS)], seeds=1)
    state = server.ended(study)
    assert (state["status"], state["progress"], state["name"]) == ("done", 1, "yard")
    assert state["result"]["verdicts"][0]["unsupervised"].startswith("Without the supervisor: 0 violations")
    assert state in server.get("/api/studies").json()

    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "orders.csv").write_text(ORDERS)
    (tmp_path / "yard.toml").write_text(text)
    results = server.get(f"/api/studies/{study}/results").json()
    assert results["shifts"] == aisleguard.evaluate(tmp_path / "yard.toml", seeds=1, jobs=1).shifts
    assert results["run"]["command"] == "aisleguard evaluate yard.toml --seeds 1 --shifts 2"

    report = server.get(f"/api/studies/{study}/report")
    assert "q-learning" in report.text and report.headers["content-security-policy"].startswith("sandbox ")
    assert server.get(f"/api/studies/{study}/shifts.csv").text.startswith("agent,")
    assert server.get(f"/api/studies/{study}/inputs/data/orders.csv").text == ORDERS
    assert server.get(f"/api/studies/{study}/inputs/..%2Frun%2Fresults.json").status_code == 404
    assert server.post(f"/api/studies/{study}/cancel").status_code == 409


def test_a_scenario_may_be_a_plain_form_field(kit, server):
    assert server.post("/api/check", files={"scenario": (None, kit.yard)}).json()["floor_svg"].startswith("<svg")


def test_the_api_describes_itself(server):
    paths = server.get("/openapi.json").json()["paths"]
    assert {"/healthz", "/api/studies", "/api/studies/{id}/cancel", "/api/policies/approve"} <= paths.keys()
    assert "multipart/form-data" in paths["/api/studies"]["post"]["requestBody"]["content"]
    assert server.get("/api/studies/unknown").json() == {"detail": "there is no such study"}
    assert server.post("/api/studies").json() == {"detail": "scenario: Field required"}
    broken = server.post("/api/policies/rollback", content="{", headers={"content-type": "application/json"})
    assert broken.json() == {"detail": "body: JSON decode error"}


@pytest.mark.parametrize(
    ("old", "new"),
    [("robots", "robot"), ("[fleet]", "[fleet"), ("P....D", "P..D"), ("per_hour = 200", 'file = "missing.csv"')],
)
def test_bad_input_gets_the_command_lines_message(kit, server, command, yard, old, new):
    yard.write_text(kit.yard.replace(old, new))
    before = server.get("/api/studies").json()
    response = server.submit(yard.read_text())
    assert response.status_code == 422
    assert f"error: {response.json()['detail']}\n" == command("evaluate", "yard.toml").stderr
    assert server.get("/api/studies").json() == before
    kit.wait_for(lambda: not list((server.data / "incoming").iterdir()))


def test_a_scenario_reads_no_file_of_the_server_and_imports_nothing(kit, server):
    (server.data / "private.csv").write_text(ORDERS)
    for name in (server.data / "private.csv", "../../private.csv"):
        response = server.submit(kit.yard.replace("per_hour = 200", f'file = "{name}"'))
        assert response.status_code == 422 and "only to the files sent with it" in response.text

    module = f"open({str(server.data / 'imported')!r}, 'w')\nclass Agent: ..."
    response = server.submit(kit.yard.replace("q-learning", "mine:Agent"), [("mine.py", module)])
    assert "cannot run Python code" in response.text and not (server.data / "imported").exists()


def test_a_file_stays_in_its_studys_folder(server):
    for name in ("../../escaped", str(server.data / "escaped"), "a/../../../escaped", "x" * 300, "yard.toml", "."):
        assert server.submit(files=[(name, "text")]).status_code == 422
    assert not list(server.data.rglob("escaped"))


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("seeds = 2\nshifts = 2", "seeds = 100\nshifts = 1000", "shifts"),
        ("steps = 4000", "steps = 100_000_000_000", "robot-steps"),
        ("per_hour = 200", "per_hour = 19_000_000", "orders"),
    ],
)
def test_a_study_has_a_limit_of(kit, server, old, new, what):
    response = server.submit(kit.yard.replace(old, new))
    assert response.status_code == 422 and f"{what} in all, over this service's limit" in response.text


def test_a_large_upload_is_refused_before_it_is_sent(server):
    with socket.create_connection((server.base_url.host, server.base_url.port)) as connection:
        connection.sendall(b"POST /api/studies HTTP/1.1\r\nHost: localhost\r\nContent-Length: 64000001\r\n\r\n")
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


def has_open(process, name):
    with suppress(psutil.Error):
        return any(file.path.endswith(name) for file in process.open_files())


def test_a_study_can_be_cancelled_and_resumed(kit, server, held):
    studies = [server.study() for _ in range(3)]
    runs = [server.data / "studies" / study / "run" for study in studies]
    kit.wait_for(lambda: all(kit.events(run, "shifts finished") for run in runs[:2]))
    busy = [worker for worker in server.workers() if has_open(worker, "work.sqlite")]
    assert [server.get(f"/api/studies/{study}").json()["status"] for study in studies] == ["running"] * 2 + ["queued"]
    assert server.get(f"/api/studies/{studies[0]}/results").status_code == 409
    for study in reversed(studies):
        assert server.post(f"/api/studies/{study}/cancel").json()["status"] == "cancelled"

    assert len(busy) == 2 and kit.wait_for(lambda: kit.gone(busy))

    server.hold.unlink()
    server.post(f"/api/studies/{studies[0]}/resume").raise_for_status()
    assert [server.ended(study)["status"] for study in studies] == ["done", "cancelled", "cancelled"]
    assert kit.events(runs[0], "work planned")[1]["shifts_reused"] > 0 and not runs[2].exists()


def test_50_studies_at_once_all_finish(kit, server):
    small = kit.yard.replace("shift_s = 900", 'shift_s = 30\nconditions = ["deployed"]').replace("4000", "1")
    with ThreadPoolExecutor(50) as senders:
        studies = list(senders.map(lambda n: server.study(small.replace("yard", f"yard {n}"), seeds=1), range(50)))
    assert len(set(studies)) == 50
    for n, study in enumerate(studies):
        assert server.ended(study)["status"] == "done"
        assert server.get(f"/api/studies/{study}/results").json()["scenario"]["name"] == f"yard {n}"


def test_approval_rollback_and_export(kit, server, command):
    study, walled = server.study(), server.study(kit.yard.replace("......", "#....."))
    server.ended(study), server.ended(walled)
    policy = server.get(f"/api/studies/{study}/policies").json()[0]["hash"]

    def decision(**more):
        response = server.post("/api/policies/approve", json={"study": study, "policy": policy, **WHO, **more})
        assert response.status_code == 202
        return server.ended(response.json()["id"], "approvals")["result"]

    assert server.post("/api/policies/approve", json={"study": study, "policy": "0" * 8, **WHO}).status_code == 422
    assert "another floor" in decision(floor_of=walled)["outcome"]
    approval = decision()
    assert (approval["action"], approval["evidence"]["verdict"]) == ("approved", "go")
    assert server.get("/api/policies").json()["sites"][0]["approval"] == approval
    assert f"{policy[:12]} is approved" in command("policy", "list", "--data", server.data).stdout

    assert server.get("/api/policies/export").json()["policy"] == policy
    with zipfile.ZipFile(io.BytesIO(server.get("/api/policies/export?format=zip&site=yard").content)) as archive:
        assert archive.read("lanes.csv") == server.get("/api/policies/export?format=csv").content
    assert server.post("/api/policies/rollback", json={**WHO, "policy": "0" * 8}).status_code == 422
    assert server.post("/api/policies/rollback", json={**WHO, "policy": policy}).json()["action"] == "rolled back"
    assert server.get("/api/policies/export").status_code == 422

    changes = server.get("/api/compare", params={"a": study, "b": walled}).json()
    assert [verdict["agent"] for verdict in changes["verdicts"]] == ["q-learning"] and changes["settings"]


def test_a_data_folder_has_one_server(server, command):
    done = command("serve", "--port", 0, "--data", server.data)
    assert done.returncode == 2 and "another aisleguard is serving this folder" in done.stderr
    done = command("serve", "--port", server.base_url.port)
    assert done.returncode == 2 and "Address already in use" in done.stderr


def test_every_accepted_study_finishes_after_kill_9(kit, long_study, hold, tmp_path):
    text, unbroken = long_study[0].read_text(), long_study[1]
    with kit.serving(tmp_path, "--at-once", 1, hold=hold) as server:
        studies = [server.study(text), server.study(), server.study()]
        run = tmp_path / "studies" / studies[0] / "run"
        kit.wait_for(lambda: kit.events(run, "shifts finished"))
        for worker in server.workers():  # first its workers die, then the server itself
            worker.kill()
        kit.wait_for(lambda: kit.events(run, "shifts finished")[1:])
        workers = server.workers()
        server.process.kill()
        kit.wait_for(lambda: kit.gone(workers))
    assert not (run / "results.json").exists()

    hold.unlink()
    with kit.serving(tmp_path, "--at-once", 1, hold=hold) as server:
        assert [server.ended(study)["status"] for study in studies] == ["done"] * 3
        workers = server.workers()
        os.killpg(server.process.pid, signal.SIGINT)
        assert server.process.wait() == 0 and kit.gone(workers)
    assert kit.events(run, "work planned")[-1]["shifts_reused"] > 0 and kit.figures(run) == unbroken
