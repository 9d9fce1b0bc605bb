"""A study for every combination of some settings."""

import hashlib
import itertools
import json
import math
import re
import shlex
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aisleguard.runs.faults import writing_to
from aisleguard.runs.result_files import read_json
from aisleguard.runs.storage import is_in_use, write_text
from aisleguard.study.evaluate import evaluate_scenario
from aisleguard.study.runner.progress import Progress, part_of
from reports.pages.render import sweep_page
from reports.results import FORMAT
from reports.summary import Record
from reports.sweep import FACTOR, Sweep, point_of, settings_text, table_rows
from reports.tables import csv_text
from scenarios.load import load
from scenarios.overrides import Overrides, with_more_demand
from scenarios.scenario import Scenario
from warehouse.errors import InputError

MOST_POINTS = 200
MOST_FACTOR = 100
DATA, PAGE, TABLE = "sweep.json", "sweep.html", "sweep.csv"


@dataclass(frozen=True)
class SweepPlan:
    """A sweep as it was asked for, before any study is run."""

    source: str
    varied: dict[str, list[object]]
    size: Overrides
    command: str

    @property
    def combinations(self) -> list[Record]:
        return [dict(zip(self.varied, values, strict=True)) for values in itertools.product(*self.varied.values())]

    def scenario(self, settings: Record) -> Scenario:
        try:
            loaded = load(self.source, {**self.size, **{k: v for k, v in settings.items() if k != FACTOR}})
            return _with_factor(loaded, settings[FACTOR]) if FACTOR in settings else loaded
        except InputError as error:
            place = ": ".join(filter(None, (f"with {settings_text(settings)}", error.place)))
            raise InputError(error.cause, place, error.file) from None


def plan_sweep(source: str, options: Sequence[str], size: Overrides) -> SweepPlan:
    """Every combination is loaded now, so that a mistake in the last does not show after an hour."""
    varied: dict[str, list[object]] = {}
    for option in options:
        key, values = parse_vary(option)
        if key in varied or key in size:
            raise InputError(f"{key} is given twice", "--vary")
        varied[key] = values
    if (count := math.prod(map(len, varied.values()))) > MOST_POINTS:
        raise InputError(f"that makes {count:,} studies, and the limit is {MOST_POINTS}", "--vary")
    words = ["aisleguard", "sweep", source, *(word for option in options for word in ("--vary", option))]
    for key in ("seeds", "shifts"):
        words += [f"--{key}", str(size[f"evaluation.{key}"])] if f"evaluation.{key}" in size else []
    plan = SweepPlan(source, varied, size, shlex.join(words))
    for settings in plan.combinations:
        plan.scenario(settings)
    return plan


def parse_vary(option: str) -> tuple[str, list[object]]:
    """Values are written as in TOML, but words need no quotes. Numbers are put in order."""
    key, _, text = (part.strip() for part in option.partition("="))
    values = _toml_list(text)
    if values is None:
        values = [value for word in text.split(",") for value in _word(word.strip())]
    if not key or not values:
        raise InputError(f'"{option}" should be a key and its values, such as fleet.robots=4,8,12', "--vary")
    values = [value for place, value in enumerate(values) if value not in values[:place]]
    return key, sorted(values) if all(isinstance(value, int | float) for value in values) else values  # type: ignore[type-var]


def _word(word: str) -> list[object]:
    values = _toml_list(re.sub(r"^\.(?=\d)", "0.", word))
    return [word] if values is None else values


def _toml_list(text: str) -> list[object] | None:
    try:
        values: list[object] = tomllib.loads(f"values = [{text}]")["values"]
        json.dumps(values, allow_nan=False)
    except (ValueError, TypeError, RecursionError):  # a date or "inf" is taken as a word
        return None
    return values


def _with_factor(scenario: Scenario, factor: object) -> Scenario:
    if isinstance(factor, bool) or not isinstance(factor, int | float) or not 1 / MOST_FACTOR <= factor <= MOST_FACTOR:
        raise InputError(f"should be a number from {1 / MOST_FACTOR} to {MOST_FACTOR}")
    if all(demand.saturated for demand in scenario.spec.demand):
        raise InputError("saturated demand has no rate to multiply")
    return with_more_demand(scenario, factor)


def run_sweep(plan: SweepPlan, folder: Path, jobs: int | None, cluster: str | None, progress: Progress) -> Sweep:
    """Each study is an ordinary run in a folder of its own, so the same sweep goes on from what is finished."""
    about = {"format": FORMAT, "source": plan.source, "keys": list(plan.varied)}
    _claim(folder, about)
    combinations = plan.combinations
    points = []
    name = ""
    for number, settings in enumerate(combinations):
        run = f"runs/{_folder_name(settings)}"
        its_part = part_of(progress, number / len(combinations), (number + 1) / len(combinations))
        command = f"{plan.command}  # the run with {settings_text(settings)}"
        results = evaluate_scenario(
            plan.scenario(settings), folder / run, jobs=jobs, cluster=cluster, progress=its_part, command=command
        )
        points.append(point_of(settings, run, results))
        name = name or results.scenario["name"]
    sweep = Sweep(name, plan.command, plan.varied, points)
    write_text(folder / TABLE, csv_text(table_rows(sweep)))
    write_text(folder / PAGE, sweep_page(sweep))
    write_text(folder / DATA, json.dumps({**about, **vars(sweep)}, allow_nan=False))
    return sweep


def _claim(folder: Path, about: Record) -> None:
    if (folder / DATA).is_file():
        stored = read_json(folder / DATA)
        if any(stored.get(key) != value for key, value in about.items()):
            raise InputError("it holds a sweep of another scenario or other keys. Choose a new folder", file=folder)
        return
    with writing_to(folder):
        if is_in_use(folder):
            raise InputError("it holds other files. Choose a new or empty folder", file=folder)
        folder.mkdir(parents=True, exist_ok=True)
        write_text(folder / DATA, json.dumps(about))


def _folder_name(settings: Record) -> str:
    words = "-".join(f"{key.rpartition('.')[2]}-{value}" for key, value in settings.items())
    digest = hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:8]
    return f"{re.sub(r'[^a-z0-9._]+', '-', words.lower())[:60].strip('-.')}-{digest}"
