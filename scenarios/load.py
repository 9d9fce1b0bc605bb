"""From a scenario file to a resolved scenario."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scenarios import checks, defaults, limits
from scenarios.agents import check_algorithms
from scenarios.builtins import DEFAULT, builtin_paths
from scenarios.errors import InputError, suggestion
from scenarios.files import Folder, read_text
from scenarios.floors import resolve_floor
from scenarios.order_logs import read_order_log
from scenarios.overrides import Overrides, with_overrides
from scenarios.scenario import Scenario
from scenarios.schema import ScenarioSpec
from scenarios.validation import validate


def load(source: str | Path | None = None, overrides: Overrides | None = None, *, trusted: bool = True) -> Scenario:
    """Load a file or a built-in scenario. One that is not trusted can read only its own folder, and import nothing."""
    path = locate(source)
    try:
        document = parse(read_text(path, limits.SCENARIO_BYTES))
        scenario = resolve(with_overrides(document, overrides or {}), Folder(path.parent, trusted), path.stem)
    except InputError as error:
        raise error.in_file(path) from None
    scenario.source = str(source or DEFAULT)
    return scenario


def study_size(seeds: int | None, shifts: int | None) -> Overrides:
    given = {"evaluation.seeds": seeds, "evaluation.shifts": shifts, "evaluation.other_shifts": shifts}
    return {key: value for key, value in given.items() if value is not None}


def locate(source: str | Path | None) -> Path:
    builtins = builtin_paths()
    if source is None:
        return builtins[DEFAULT]
    if str(source) in builtins and not Path(source).is_file():
        return builtins[str(source)]
    if not Path(source).exists():
        advice = "" if Path(source).suffix else f", and no built-in scenario. {suggestion(str(source), builtins)}"
        raise InputError(f"there is no such file{advice}", file=source)
    return Path(source)


def parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}") from None


def resolve(document: Mapping[str, Any], folder: Folder, fallback_name: str = "scenario") -> Scenario:
    """Check a parsed scenario, read the files that it names in a folder, and fill in every default."""
    spec = validate(document)
    scenario = Scenario(spec, unset=_unset_keys(spec))
    defaults.fill_names(spec, fallback_name)
    check_algorithms(spec, folder.trusted)
    defaults.fill_agents(spec)
    resolve_floor(spec, folder)
    checks.check_before_building(scenario)
    for demand in spec.demand:
        if demand.file is not None:
            scenario.logs[str(demand.name)] = read_order_log(demand, folder, scenario.floor, spec.stations)
    defaults.fill_demand(scenario)
    checks.check_site(scenario)
    defaults.fill_sizes(scenario)
    return scenario


def _unset_keys(spec: ScenarioSpec) -> list[str]:
    sections = {name: getattr(spec, name) for name in ("floor", "fleet", "reward", "training", "evaluation", "gates")}
    return [
        f"{name}.{key}"
        for name, section in sections.items()
        for key in type(section).model_fields
        if key not in section.model_fields_set and (name != "floor" or key == "cell_m")
    ]
