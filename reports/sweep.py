"""What a sweep shows: the smallest fleet that passes, the demand that breaks it, and what each setting does."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reports.decision import tightest_gates
from reports.differences import across_demands, difference, rows_for
from reports.figures import DELAY, FIGURES, VIOLATIONS, shown
from reports.results import Results
from reports.summary import Record, grouped, value_of
from reports.verdict import GO, NO_GO, in_brief
from reports.words import counted, listed

FACTOR = "demand.factor"  # multiplies every demand; it is no key of the scenario file
DEPLOYED = ("success_rate", "deliveries_per_hour", DELAY, "p95_delay_s", "busy_share", "wh_per_delivery", VIOLATIONS)
WATCHED = {  # by column: a condition and a figure
    **{figure: ("deployed", figure) for figure in DEPLOYED},
    **{f"{condition}_{VIOLATIONS}": (condition, VIOLATIONS) for condition in ("unsupervised", "exploring")},
}


@dataclass(frozen=True)
class Sweep:
    """A finished sweep. Each point is one study."""

    name: str
    command: str
    varied: dict[str, list[object]]
    points: list[Record]

    @property
    def agents(self) -> list[str]:
        return list(dict.fromkeys(agent for point in self.points for agent in point["agents"]))


class Slice(NamedTuple):
    """The points along one key, with the other keys held."""

    key: str
    held: Record
    points: list[Record]

    @property
    def title(self) -> str:
        return self.key + (f", with {settings_text(self.held)}" if self.held else "")

    def of(self, agent: str) -> list[tuple[str, Record]]:
        """The key's value as text, and how the agent did."""
        return [(value_text(p["settings"][self.key]), p["agents"][agent]) for p in self.points if agent in p["agents"]]


def value_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def settings_text(settings: Record) -> str:
    return ", ".join(f"{key} = {value_text(value)}" for key, value in settings.items())


def column_label(column: str) -> str:
    condition, figure = WATCHED[column]
    return FIGURES[figure].label + ("" if condition == "deployed" else f" when {condition}")


def point_of(settings: Record, folder: str, results: Results) -> Record:
    """What a sweep keeps of one study."""
    agents = {
        verdict["agent"]: {
            **in_brief(verdict),
            "figures": {column: _worst(results, verdict["agent"], *watched) for column, watched in WATCHED.items()},
        }
        for verdict in results.verdicts
    }
    return {
        "settings": settings,
        "folder": folder,
        "gates": results.scenario["gates"],
        "recommended": results.recommended,
        "agents": agents,
    }


def _worst(results: Results, agent: str, condition: str, figure: str) -> Record | None:
    """The figure under the demand where it is worst, and each seed's mean over the demands."""
    rows = [row for row in rows_for(results, agent, condition, figure) if value_of(row, figure) is not None]
    if not rows:
        return None
    row = (min if FIGURES[figure].more_is_better else max)(rows, key=lambda row: value_of(row, figure) or 0)
    estimate = row[figure] if isinstance(row[figure], dict) else dict.fromkeys(("value", "low", "high"), row[figure])
    gate = tightest_gates(results.verdict_on(agent)["gates"]).get(figure)
    if condition == "deployed" and gate and gate["runs"] and gate["value"] is not None:  # what the verdict rests on
        low, high = sorted((gate["value"], gate["bound"]))
        estimate = {"value": gate["value"], "low": low, "high": high}
    return {**estimate, "by_seed": across_demands(results, agent, condition, figure)}


def table_rows(sweep: Sweep) -> list[Record]:
    return [
        {
            **{key: v if isinstance(v, int | float) else value_text(v) for key, v in point["settings"].items()},
            "agent": agent,
            "verdict": outcome["verdict"],
            "unsupervised_violations": outcome["unsupervised_violations"],
            **{column: found and found["value"] for column, found in outcome["figures"].items()},
            "run": point["folder"],
        }
        for point in sweep.points
        for agent, outcome in point["agents"].items()
    ]


def slices(sweep: Sweep) -> Iterator[Slice]:
    """A key with one value is only a setting, unless every key is so."""
    keys = [key for key, values in sweep.varied.items() if len(values) > 1] or list(sweep.varied)[:1]
    for key in keys:
        yield from _slices_along(key, [other for other in keys if other != key], sweep.points)


def _slices_along(key: str, held_keys: list[str], points: list[Record]) -> list[Slice]:
    groups = grouped(points, lambda point: json.dumps({held: point["settings"][held] for held in held_keys}))
    return [Slice(key, json.loads(held), members) for held, members in groups.items()]


def conclusions(sweep: Sweep, part: Slice) -> dict[str, str]:
    """A sentence or two for each agent."""
    is_load = part.key == FACTOR or (part.key.startswith("demand") and part.key.endswith(".per_hour"))
    tried = {agent: part.of(agent) for agent in sweep.agents if part.of(agent)}
    if part.key == "fleet.robots":
        return {agent: _smallest_fleet(steps) for agent, steps in tried.items()}
    if is_load:
        unit = "× the demand" if part.key == FACTOR else " orders an hour"
        return {agent: _breaking_point(steps, unit) for agent, steps in tried.items()}
    return {agent: _sensitivity(steps) for agent, steps in tried.items()}


def _where(steps: list[tuple[str, Record]], verdict: str) -> list[str]:
    return [value for value, outcome in steps if outcome["verdict"] == verdict]


def _smallest_fleet(steps: list[tuple[str, Record]]) -> str:
    first = next((place for place, (_, outcome) in enumerate(steps) if outcome["verdict"] == GO), None)
    undecided = [value for value, outcome in steps[:first] if outcome["verdict"] not in (GO, NO_GO)]
    doubt = f" The evidence is too thin at {listed(undecided)}." if undecided else ""
    if first is None:
        return f"No fleet that was tried gets go.{doubt}"
    fleet = counted(int(float(steps[first][0])), "robot")
    larger = [value for value, outcome in steps[first:] if outcome["verdict"] != GO]
    warning = f" More is not always better: no go at {listed(larger)}." if larger else ""
    return f"The smallest fleet that gets go is {fleet}{'' if first else ', the fewest tried'}.{doubt}{warning}"


def _breaking_point(steps: list[tuple[str, Record]], unit: str) -> str:
    stop = next((place for place, (_, outcome) in enumerate(steps) if outcome["verdict"] != GO), len(steps))
    if stop == len(steps):
        return f"It gets go all the way to {steps[-1][0]}{unit}, the most tried."
    holds = f"It gets go up to {steps[stop - 1][0]}{unit}." if stop else f"It has no go at {steps[0][0]}{unit}."
    for value, outcome in steps[stop:]:
        if outcome["verdict"] == NO_GO:
            breaks = "It fails already" if value == steps[0][0] else f"{holds} It breaks"
            return f"{breaks} at {value}{unit} ({outcome['reasons'][0].removesuffix('.')})."
    return f"{holds} The evidence is too thin to say where it breaks."


def _sensitivity(steps: list[tuple[str, Record]]) -> str:
    passing = _where(steps, GO)
    verdicts = "Go at every value." if len(passing) == len(steps) else f"Go at {listed(passing) or 'no value'}."
    if passing and (failing := _where(steps, NO_GO)):
        verdicts += f" No-go at {listed(failing)}."
    if len(steps) == 1:
        return verdicts
    changes = "; ".join(filter(None, (_largest_change(column, steps) for column in WATCHED)))
    return f"{verdicts} Against {steps[0][0]}, on single shifts: {changes or 'no clear difference'}."


def _largest_change(column: str, steps: list[tuple[str, Record]]) -> str:
    """Of those that are clear, against the first value. Nothing if there is none."""
    _, figure = WATCHED[column]
    before = steps[0][1]["figures"][column]
    clear = []
    for value, outcome in steps[1:]:
        after = outcome["figures"][column]
        found = difference(figure, before["by_seed"], after["by_seed"]) if before and after else None
        if found and found.outcome != "unclear" and shown(figure, found.a) != shown(figure, found.b):
            clear.append((abs(found.change), value, found))
    if not clear:
        return ""
    _, value, found = max(clear)
    verb = "improves" if found.outcome == "better" else "worsens"
    return f"{column_label(column)} {verb}, {shown(figure, found.a)} to {shown(figure, found.b)} at {value}"
