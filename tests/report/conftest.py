import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import aisleguard
from reports.evidence import Evidence, most_long_runs
from reports.results import Results
from reports.summary import grouped, summarise
from reports.verdict import judge
from scenarios.files import Folder
from scenarios.load import resolve

HOSTILE = "=1+1;@x</script><img src=x onerror=alert(1)>{{7*7}}"
SITE = f'''
name = "site {HOSTILE}"
[floor]
map = """
H.H.H.H.H..C
............
P..........D
P.XXXXXXXX.D
"""
[[stations]]
name = "dock {HOSTILE}"
kind = "drop"
at = [11, 2]
[[zones]]
name = "zone {HOSTILE}"
rect = [5, 2, 6, 2]
closed = [[200, 400]]
[fleet]
robots = 4
handling_s = 2
stall = 0.01
[[demand]]
name = "-{HOSTILE}"
per_hour = 200
deadline_s = 200
[[agents]]
algorithm = "shortest-path"
[[agents]]
algorithm = "expected-sarsa"
name = "{HOSTILE}"
[[agents]]
algorithm = "q-learning"
[training]
steps = 20000
[evaluation]
seeds = 3
shifts = 4
other_shifts = 1
shift_s = 600
nonstop_s = 1200
[gates]
min_success_rate = 0.7
max_takeover_share = 0.4
max_violations_per_1000 = 20
max_zone_vetoes_per_1000 = 200
'''
FAULTLESS = {
    **dict.fromkeys(("orders", "delivered", "due", "on_time"), 100),
    **dict.fromkeys(("zone_violations", "stranded", "vetoes_zone", "vetoes_battery", "vetoes_traffic"), 0),
    "takeover_ticks": 0,
    "driving_ticks": 1000,
    "busy_ticks": 500,
    "robot_ticks": 1000,
    "charges": 1,
    "energy_wh": 400.0,
    "worst_delay_s": 100.0,
    "jam_s": None,
    "jam_cells": None,
    "first_violation_s": None,
}
UNEVENTFUL = {
    **dict.fromkeys(("first_late_s", "queue_grows_s", "late_cause", "late_place")),
    **dict.fromkeys(("worst_delay_cause", "worst_delay_place")),
    "worst_delay_at_s": 0.0,
}


def as_long_run(shift, seeds):
    fields = {key: value for key, value in shift.items() if key not in ("shift", "condition")}
    return {**UNEVENTFUL, **fields, "run": shift["shift"] * seeds + shift["seed"]}


@pytest.fixture(scope="session")
def hostile():
    return HOSTILE


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """A small scenario in which every name tries to be a script or a formula."""
    path = tmp_path_factory.mktemp("site") / "site.toml"
    path.write_text(SITE, encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def run(site):
    aisleguard.evaluate(site, out=site.parent / "run", jobs=1)
    return site.parent / "run"


@pytest.fixture
def own_run(run, tmp_path):
    return Path(shutil.copytree(run, tmp_path / "run"))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command in this process, which is quicker than `cli`. Gives its status and all that it printed."""
    from aisleguard.cli import main

    monkeypatch.chdir(tmp_path)

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["aisleguard", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, " ".join("".join(capsys.readouterr()).split())

    return call


@pytest.fixture(scope="session")
def made_up():
    """Results from faultless shifts, each with a long run just like it. `change` gives the fields that differ."""

    def make(change=lambda shift: {}, agents=("shortest-path",), seeds=10, shifts=10, training=(), **sections):
        document = {
            "floor": {"map": "P.HHHH.D"},
            "demand": [{"name": "day", "per_hour": 100}],
            "agents": [{"algorithm": agent} if isinstance(agent, str) else agent for agent in agents],
            **sections,
            "evaluation": {"seeds": seeds, "shifts": shifts, **sections.get("evaluation", {})},
        }
        loaded = resolve(document, Folder(Path()))
        scenario = loaded.resolved()
        records = [
            {"agent": a["name"], "seed": seed, "shift": number, "demand": d["name"], "condition": c, **FAULTLESS}
            for a in scenario["agents"]
            for seed in range(seeds)
            for d in scenario["demand"]
            for c in scenario["evaluation"]["conditions"]
            for number in range(shifts if c == "deployed" else 1)
        ]
        records = [{**record, **(change(record) or {})} for record in records]
        delays = {key: [np.array([s["worst_delay_s"]]) for s in group] for key, group in grouped(records).items()}
        rates = {demand["name"]: demand["per_hour"] for demand in scenario["demand"] if demand["per_hour"]}
        about = {"command": "made up", "versions": {}, "unset": loaded.unset, "orders_per_hour": rates}
        long_runs = [
            as_long_run(record, seeds)
            for record in records
            if record["condition"] == "deployed"
            and record["demand"] in loaded.gated_demands
            and most_long_runs(scenario)
        ]
        summary, verdicts = summarise(records, delays, 3600), judge(scenario, Evidence(records, long_runs, training))
        about["order_logs"] = {}
        return Results(scenario, records, summary, list(training), verdicts, run=about, long_runs=long_runs)

    return make
