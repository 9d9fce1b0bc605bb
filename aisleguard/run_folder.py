"""The folder that a run writes: where it goes, and the scenario and policies that it keeps."""

import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np

from aisleguard.trace_files import file_name
from aisleguard.training import Trained
from scenarios.errors import InputError
from scenarios.scenario import Scenario
from scenarios.schema import ScenarioSpec
from warehouse.demand import Arrivals

RUNS = Path("aisleguard-runs")
FORMAT = 1


def fresh_folder(scenario: Scenario) -> Path:
    name = str(scenario.spec.name)
    stem = file_name(name, [name]).removeprefix("1").lstrip("-") or "run"
    return next(path for number in itertools.count(1) if not (path := RUNS / f"{stem}-{number}").exists())


def claim(folder: Path, scenario: Scenario) -> None:
    """Start a run in a new or empty folder, by storing its scenario there."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(
                "it is in use, and a run never overwrites anything. Choose a new or empty folder", file=folder
            )
        folder.mkdir(parents=True, exist_ok=True)
        arrays = {f"{i} {c}": getattr(log, c) for i, log in enumerate(scenario.logs.values()) for c in Arrivals._fields}
        about = {
            "spec": scenario.resolved(),
            "logs": list(scenario.logs),
            "unset": scenario.unset,
            "source": scenario.source,
        }
        _save(folder / "scenario.npz", about, arrays)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", file=folder) from None


def load_scenario(folder: Path) -> Scenario:
    """The scenario that a run evaluated, order logs included."""
    about, arrays = _load(folder / "scenario.npz")
    logs = {name: Arrivals(*(arrays[f"{i} {c}"] for c in Arrivals._fields)) for i, name in enumerate(about["logs"])}
    return Scenario(ScenarioSpec.model_validate(about["spec"]), logs, about["unset"], about["source"])


def save_policy(folder: Path, scenario: Scenario, trained: Trained) -> None:
    path = _policy_path(folder, scenario, trained.agent, trained.seed)
    path.parent.mkdir(exist_ok=True)
    _save(path, {"agent": trained.agent, "seed": trained.seed, "rounds": trained.rounds}, {"weights": trained.weights})


def load_policy(folder: Path, scenario: Scenario, agent: str, seed: int) -> Trained:
    about, arrays = _load(_policy_path(folder, scenario, agent, seed))
    return Trained(agent, seed, arrays["weights"], about["rounds"])


def _policy_path(folder: Path, scenario: Scenario, agent: str, seed: int) -> Path:
    return folder / "policies" / f"{file_name(agent, list(scenario.recipes))}-seed-{seed}.npz"


def _save(path: Path, about: dict[str, Any], arrays: dict[str, Any]) -> None:
    with path.open("xb") as file:
        np.savez_compressed(
            file, about=np.frombuffer(json.dumps({"format": FORMAT, **about}).encode(), np.uint8), **arrays
        )


def _load(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file=path) from None
    return json.loads(arrays.pop("about").tobytes()), arrays
