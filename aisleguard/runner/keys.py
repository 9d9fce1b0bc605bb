"""Names for work, made of everything that its result depends on."""

import dataclasses
import hashlib
import json
import sys
from importlib.metadata import version
from pathlib import Path

from policies.catalogue import BASELINES, LEARNERS
from scenarios.scenario import Scenario

PACKAGES = ("aisleguard", "policies", "reports", "scenarios", "supervisor", "warehouse")
LIBRARIES = ("numpy", "numba", "scipy", "simpy")
SIZE_KEYS = ("seeds", "shifts", "other_shifts")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _code_version() -> str:
    root = Path(__file__).parents[2]
    paths = sorted(path.relative_to(root).as_posix() for name in PACKAGES for path in (root / name).rglob("*.py"))
    sources = digest([(path, (root / path).read_text(encoding="utf-8")) for path in paths])
    libraries = ", ".join(f"{library} {version(library)}" for library in LIBRARIES)
    return f"aisleguard {version('aisleguard')} (source {sources[:12]}; {libraries})"


# Read on import, so that it describes the code that runs even if an upgrade replaces the files.
CODE_VERSION = _code_version()


def study_key(scenario: Scenario) -> str:
    """The scenario with its input files, whatever the number of seeds and shifts."""
    evaluation = scenario.spec.evaluation.model_copy(update=dict.fromkeys(SIZE_KEYS, 1))
    return dataclasses.replace(scenario, spec=scenario.spec.model_copy(update={"evaluation": evaluation})).fingerprint


def is_own_agent(scenario: Scenario, agent: str) -> bool:
    return scenario.recipes[agent].algorithm not in (*LEARNERS, *BASELINES)


def own_code(scenario: Scenario) -> dict[str, str]:
    """A digest of the module that defines each of the user's own agents. Loading the scenario imported them."""
    modules = {r.algorithm.partition(":")[0] for name, r in scenario.recipes.items() if is_own_agent(scenario, name)}
    files = {module: getattr(sys.modules.get(module), "__file__", None) for module in modules}
    return {module: hashlib.sha256(Path(file).read_bytes()).hexdigest() for module, file in files.items() if file}
