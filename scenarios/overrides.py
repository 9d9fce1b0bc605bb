"""Changing a scenario from outside its file."""

import copy
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from policies.fleet.catalogue import BASELINES
from scenarios.scenario import Scenario
from scenarios.schema import DEFAULT_ALGORITHMS, READING_KEYS
from warehouse.demand import Arrivals
from warehouse.errors import InputError, suggestion

# By dotted key: "fleet.robots", "agents.alpha" for every entry, and "agents.NAME.alpha" or "agents[2].alpha" for one.
Overrides = Mapping[str, object]
TomlTable = dict[str, Any]

LISTS = {"agents": "agent", "demand": "demand", "zones": "zone", "stations": "station"}
NUMBERED = re.compile(r"(\w+)\[(\d{1,9})\]")
NEEDS = {  # a key of a demand, and the source of orders that it goes with
    **dict.fromkeys(("per_hour", "profile", "skew"), "per_hour"),
    **dict.fromkeys(("busiest", *READING_KEYS), "file"),
}


def with_overrides(document: Mapping[str, Any], overrides: Overrides) -> TomlTable:
    """A copy of a parsed scenario with these keys set."""
    changed = copy.deepcopy(dict(document))
    for dotted, value in overrides.items():
        tables, path = _find(changed, dotted)
        for table in tables:
            _put(table, path.split("."), value, dotted)
    return changed


def _find(document: TomlTable, dotted: str) -> tuple[list[TomlTable], str]:
    """The tables that a key addresses, and the rest of the key."""
    section, _, rest = dotted.partition(".")
    numbered = NUMBERED.fullmatch(section)
    section = numbered[1] if numbered else section
    if section not in LISTS or not rest:
        return [document], dotted
    if section == "agents":
        document.setdefault(section, [{"algorithm": algorithm} for algorithm in DEFAULT_ALGORITHMS])
    entries = document.get(section, [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        return [], rest  # validation says what is wrong with them
    if numbered:
        if not 1 <= int(numbered[2]) <= len(entries):
            raise InputError(f"the scenario has {len(entries)} under [[{section}]], counted from 1", dotted)
        return [entries[int(numbered[2]) - 1]], rest
    named = {
        str(entry.get("name") or entry.get("algorithm") or f"{LISTS[section]} {number}"): entry
        for number, entry in enumerate(entries, 1)
    }
    name = max((name for name in named if rest.startswith(f"{name}.")), key=len, default=None)
    if name:
        return [named[name]], rest.removeprefix(f"{name}.")
    first, dot, _ = rest.partition(".")
    if dot and not any(isinstance(entry.get(first), dict) for entry in entries):
        raise InputError(f'there is no {LISTS[section]} "{first}". {suggestion(first, named)}', dotted)
    if chosen := [entry for entry in entries if _takes(section, entry, rest)]:
        return chosen, rest
    raise InputError(f"the scenario has no {LISTS[section]} to which this applies", dotted)


def _takes(section: str, entry: TomlTable, path: str) -> bool:
    key, dot, _ = path.partition(".")
    if dot:
        return key in entry
    if section == "agents":
        return entry.get("algorithm") not in BASELINES
    return section != "demand" or key not in NEEDS or NEEDS[key] in entry


def _put(table: TomlTable, path: list[str], value: object, dotted: str) -> None:
    for key in path[:-1]:
        table = table.setdefault(key, {})
        if not isinstance(table, dict):
            raise InputError(f"{key} is not a table, so it has no keys", dotted)
    table[path[-1]] = copy.deepcopy(value)


def with_more_demand(scenario: Scenario, factor: float) -> Scenario:
    """So many times the orders. A log repeats or drops orders at even steps, which keeps its peaks where they are."""
    spec = scenario.spec.model_copy(deep=True)
    for demand in spec.demand:
        if demand.per_hour is not None:
            demand.per_hour *= factor
    return replace(scenario, spec=spec, logs={name: _scaled(log, factor) for name, log in scenario.logs.items()})


def _scaled(log: Arrivals, factor: float) -> Arrivals:
    copies = np.diff(np.ceil((np.arange(len(log.pick) + 1) * factor).round(6))).astype(int)
    return Arrivals._make(np.repeat(column, copies) for column in log)
