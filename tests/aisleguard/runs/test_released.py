"""What users stored with a release opens whole. The sample was written by the release of format 1."""

import json
import tarfile
from pathlib import Path

import pytest

SAMPLE = Path(__file__).parent / "released" / "format-1.tar.gz"
APPROVED = "a5684ed19bb7"
STUDY = "6120b11ba0f4"
MARK = "rests on one-hour shifts"


@pytest.fixture(autouse=True)
def stored(tmp_path):
    with tarfile.open(SAMPLE) as archive:
        archive.extractall(tmp_path, filter="data")


def site(command):
    [found] = json.loads(command("policy", "list", "--data", "data", "--json").stdout)["sites"]
    return found


def test_a_run_is_reported_compared_and_replayed(command, tmp_path):
    stored = json.loads((tmp_path / "run" / "results.json").read_text())
    assert command("report", "run").returncode == 0
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert "From an earlier release" in page
    assert all(agent["name"] in page for agent in stored["scenario"]["agents"])
    assert command("compare", "run", f"data/studies/{STUDY}/run").returncode == 0
    assert command("replay", "run").returncode == 0


def test_every_policy_keeps_its_hash_and_runs(command, tmp_path):
    listed = json.loads(command("policy", "list", "run", "--json").stdout)
    files = sorted((tmp_path / "run" / "policies").iterdir())
    assert len(listed) == len(files) == 4
    for policy, file in zip(listed, files, strict=True):
        size = "--seeds", 1, "--shifts", 1, "--jobs", 1
        assert command("evaluate", "yard.toml", "--policy", file, "--out", file.stem, *size).returncode == 0
        assert json.loads(command("policy", "list", file.stem, "--json").stdout)[0]["hash"] == policy["hash"]


def test_an_approval_exports_the_same_lanes(command, tmp_path):
    assert command("policy", "export", "--data", "data", "--out", "again").returncode == 0
    assert (tmp_path / "again" / "lanes.csv").read_text() == (tmp_path / "lanes" / "lanes.csv").read_text()
    assert MARK in json.loads((tmp_path / "again" / "lanes.json").read_text())["warning"]


def test_an_approval_stands_and_is_marked_until_it_is_tested_again(command):
    before = site(command)
    assert (before["approval"]["policy"][:12], before["warning"]) == (APPROVED, None)
    assert MARK in before["retest"]
    assert MARK in command("policy", "list", "--data", "data").stdout

    who = "--by", "pilot manager", "--reason", "for a whole day"
    done = command(
        "policy", "approve", APPROVED, "--run", f"data/studies/{STUDY}/run", "--data", "data", "--jobs", 1, *who
    )
    assert done.returncode == 0, done.stdout
    after = site(command)
    assert (after["retest"], after["approval"]["evidence"]["nonstop_s"]) == (None, 86_400)


def test_the_service_serves_its_studies_and_approvals(kit, tmp_path):
    with kit.serving(tmp_path / "data") as server:
        assert server.get(f"/api/studies/{STUDY}").json()["status"] == "done"
        for part in ("report", "results", "shifts.csv"):
            assert server.get(f"/api/studies/{STUDY}/{part}").status_code == 200
        assert len(server.get(f"/api/studies/{STUDY}/policies").json()) == 2
        assert MARK in server.get("/api/policies").json()["sites"][0]["retest"]
