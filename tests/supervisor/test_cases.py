"""Floors on which fleet software is known to fail. benchmarks/cases.py runs them at full size."""

from pathlib import Path

import pytest

from scenarios.load import load
from tests.support import study, total

CASES = sorted((Path(__file__).parent / "cases").glob("*.toml"))
AGENTS = {"shortest-path": 10, "random": 10, "sarsa-lambda": 1, "expected-sarsa": 1, "q-learning": 1}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_no_agent_has_a_violation_and_all_but_random_deliver(case):
    agents = [{"algorithm": algorithm} for algorithm in AGENTS]
    scenario = load(case, {"agents": agents, "evaluation.shifts": 1, "training.steps": 30_000})
    for agent, seeds in AGENTS.items():
        records = study(scenario, agent, seeds)
        assert total(records, "zone_violations", "stranded") == 0, agent
        assert agent == "random" or total(records, "on_time") >= 0.95 * total(records, "due") > 0, agent
