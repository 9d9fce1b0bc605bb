import subprocess
import sys

import pytest

from aisleguard.study.evaluate import evaluate_scenario
from scenarios.load import load, study_size


@pytest.mark.parametrize("name", ["crossdock", "hazard-edge", "pogema-warehouse"])
def test_an_independent_audit_finds_no_fault_in_any_condition(name, shared, tmp_path):
    smaller = {
        **study_size(1, 1),
        "training.steps": 50_000,
        "evaluation.conditions": ["deployed", "unsupervised", "exploring"],
        "agents": [{"algorithm": "sarsa-lambda"}],
    }
    evaluate_scenario(load(shared / "scenarios" / f"{name}.toml", smaller), tmp_path / "run", jobs=1, trace=True)
    audit = subprocess.run([sys.executable, shared / "tools" / "audit.py", tmp_path / "run"], capture_output=True)
    assert audit.returncode == 0, audit.stdout
