"""Names for work, made of everything that its result depends on."""

import dataclasses
import hashlib
import json
import re
import sys
from importlib.machinery import PathFinder
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from scenarios.agents import is_own
from scenarios.scenario import Scenario
from warehouse.compiled import PACKAGES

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
    return is_own(scenario.recipes[agent].algorithm)


def own_code(scenario: Scenario) -> dict[str, str]:
    """A digest of the module, or the whole package, that defines each of the user's own agents."""
    own = (recipe.algorithm for recipe in scenario.recipes.values() if is_own(recipe.algorithm))
    places = [str(Path(scenario.source).parent.absolute()), str(Path.cwd()), *sys.path]
    return {top: _package_digest(top, places) for top in {re.split("[.:]", algorithm)[0] for algorithm in own}}


def _package_digest(name: str, places: list[str]) -> str:
    spec = PathFinder.find_spec(name, places) or find_spec(name)
    if spec is None:
        return "missing"
    folders = spec.submodule_search_locations
    files = [file for folder in folders for file in Path(folder).rglob("*.py")] if folders else [Path(str(spec.origin))]
    return digest(sorted({hashlib.sha256(file.read_bytes()).hexdigest() for file in files if file.is_file()}))
