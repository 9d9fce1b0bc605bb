from pathlib import Path

import pytest

from aisleguard.verification import probe
from aisleguard.verification.proofs import verify
from scenarios.load import load
from supervisor import reserve
from tests.support import scenario
from warehouse import schedule, zones

CASES = Path(__file__).parent / "cases"


def broken(site, failures=3):
    return {
        proof.promise.split()[0]: proof.counter_example for proof in verify(site, failures) if proof.counter_example
    }


@pytest.mark.parametrize("case", sorted(CASES.glob("*.toml")), ids=lambda case: case.stem)
def test_the_promises_are_proved_on_every_case(case):
    assert broken(load(case).site) == {}


def test_a_supervisor_that_is_switched_off_fails(monkeypatch):
    real = probe.new_supervisor
    monkeypatch.setattr(probe, "new_supervisor", lambda site, routes, enforcing: real(site, routes, False))
    assert broken(scenario("PX. ..D").site)["The"] == [
        "0 s, at (0, 0): the agent proposes east, the supervisor commands east, and the robot moves to (1, 0).",
        "That cell is closed.",
    ]


def test_a_zone_rule_that_forgets_drift_fails(monkeypatch):
    real = zones.unsafe_moves
    monkeypatch.setattr(zones, "unsafe_moves", lambda floor, deadline, drift: real(floor, deadline, False))
    assert "drifts to" in broken(load(CASES / "drift.toml").site)["The"][0]


def test_clearing_that_forgets_handling_fails(monkeypatch):
    monkeypatch.setattr(schedule, "clearing_ticks", lambda fleet, depth, others, handlings: int(depth) + 4)
    assert broken(load(CASES / "closed-station.toml").site)["It"][-1] == "That cell is closed at 2200 s."


def test_the_count_of_failed_moves_is_exact(monkeypatch):
    # The zone is one cell and is barred from 47 s: three moves begin before it closes, so two may stall.
    monkeypatch.setattr(schedule, "clearing_ticks", lambda fleet, depth, others, handlings: 2)
    site = scenario("P...D", zones=[{"rect": [2, 0, 2, 0], "closed": [[50, 60]]}], stall=0.1).site
    assert broken(site, 2) == {}
    *stalls, end = broken(site, 3)["It"]
    assert [line[:4] for line in stalls if line.endswith("stalls.")] == ["47 s", "48 s", "49 s"]
    assert end == "That cell is closed at 50 s."


def test_a_reserve_that_is_too_small_fails(monkeypatch):
    monkeypatch.setattr(reserve, "TRAFFIC_FACTOR", 0.3)
    assert broken(load(CASES / "long-haul.toml").site)["Recalled"][-1] == "Its battery is empty."


def test_the_command_prints_the_proofs_and_fails_with_a_counter_example(cli, tmp_path):
    proved = cli("verify", CASES / "closure.toml")
    assert (proved.returncode, proved.stdout.count("Proved:")) == (0, 3)
    too_many = cli("verify", CASES / "closure.toml", "--failures", 100)
    assert too_many.returncode == 1
    assert "BROKEN: It is out of every zone" in too_many.stdout
