"""The geometry of the charts. Places are in percent, so that a chart stretches and its text does not."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from reports.figures import FIGURES, as_title
from reports.results import Results
from reports.summary import Record, grouped
from reports.sweep import WATCHED, Slice, Sweep, column_label, value_text
from reports.words import DAY_S, HOUR_S

Point = tuple[float, float, float, float]  # x, y, and the low and high edges of its band
Lines = dict[str, list[Point]]  # by agent
Ticks = list[tuple[float, str]]
LEARNING = {
    "return": ("Return per trip", ""),
    "td_error": ("TD error", ""),
    "visited_share": ("States visited", "%"),
    "policy_changes": ("Choices changed in a round", "%"),
}
TIMELINES = {
    "queue": ("Orders waiting or under way", ""),
    "delay_s": ("Longest delay of an order", " s"),
    "battery": ("Mean charge of the fleet", "%"),
    "lowest_battery": ("Lowest battery", "%"),
}
CHARTED = [column for column in WATCHED if column != "p95_delay_s"]
MOST_LABELS = 8
LONGEST_IN_HOURS = 1.5 * HOUR_S  # a timeline with longer parts is labelled in days


class Chart(NamedTuple):
    title: str
    x_label: str
    x_ticks: Ticks
    y_ticks: Ticks
    lines: Lines
    limit: float | None
    marked: bool  # whether each point gets a mark


class Axis:
    """Round ticks that cover some values."""

    def __init__(self, values: Sequence[float], unit: str = "") -> None:
        low, high = min(values), max(values)
        if high - low <= 1e-9 * abs(high):  # all one value: run from 0 to that, or to 1 if it is 0
            low, high = sorted((0, high or 1))
        power = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(power * size for size in (1, 2, 5, 10, 20) if 5 * power * size >= high - low)
        first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
        self._low, self._high = first * step, last * step
        self.ticks = [(self.place(n * step), _label(n * step, unit)) for n in range(first, last + 1)]

    def place(self, value: float) -> float:
        return round(100 * (value - self._low) / (self._high - self._low), 2)


def _label(value: float, unit: str) -> str:
    if unit == "%":
        return f"{value * 100:g}%"
    size, suffix = next((pair for pair in ((1e6, "M"), (1e3, "k")) if abs(value) >= pair[0]), (1, ""))
    return f"{value / size:g}{suffix}{unit}".replace("-", "−")


def line_chart(
    title: str,
    x_label: str,
    lines: Lines,
    unit: str,
    labels: Sequence[str] = (),
    limit: float | None = None,
    from_zero: bool = True,
) -> Chart | None:
    """With `labels`, each x is the index of one. None if there is nothing to draw."""
    points = [point for line in lines.values() for point in line]
    if not points:
        return None
    heights = [value for point in points for value in point[1:]]
    y = Axis([height for height in (*heights, limit, 0 if from_zero else None) if height is not None], unit)
    x = Axis([0, *(point[0] for point in points)])

    def across(value: float) -> float:
        return round(100 * (value + 0.5) / len(labels), 2) if labels else x.place(value)

    x_ticks = [(across(n), label) for n, label in enumerate(labels)][:: math.ceil(len(labels) / MOST_LABELS) or 1]
    placed = {
        agent: [(across(at), y.place(value), y.place(low), y.place(high)) for at, value, low, high in line]
        for agent, line in lines.items()
        if line
    }
    limit = None if limit is None else y.place(limit)
    return Chart(title, x_label, x_ticks or x.ticks, y.ticks, placed, limit, bool(labels))


def learning_charts(results: Results) -> Iterator[Chart | None]:
    """The mean over seeds, in a band from the lowest seed to the highest."""
    by_agent = grouped(results.training, lambda row: row["agent"])
    for field, (title, unit) in LEARNING.items():
        lines = {agent: _learning_curve(results, rows, field) for agent, rows in by_agent.items()}
        yield line_chart(title, "robot-steps", lines, unit, from_zero=field != "return")


def _learning_curve(results: Results, rows: list[Record], field: str) -> list[Point]:
    rounds = 1 + max(row["round"] for row in results.training)
    known = grouped((row for row in rows if row.get(field) is not None), lambda row: row["round"])
    by_round = {number + 1: [row[field] for row in known[number]] for number in sorted(known)}
    steps = results.scenario["training"]["steps"]
    return [(steps * done / rounds, fmean(seeds), min(seeds), max(seeds)) for done, seeds in by_round.items()]


def timeline_charts(results: Results, demand: str) -> Iterator[Chart | None]:
    """The mean over long runs, in a band from the lowest run to the highest. The delay's limit is the deadline."""
    timelines = [timeline for timeline in results.timelines if timeline["demand"] == demand]
    unit_s, x_label = (DAY_S, "days") if timelines[0]["part_s"] > LONGEST_IN_HOURS else (HOUR_S, "hours")
    for column, (title, unit) in TIMELINES.items():
        lines = {timeline["agent"]: _timeline(timeline, column, unit_s) for timeline in timelines}
        limit = results.demands[demand]["deadline_s"] if column == "delay_s" else None
        yield line_chart(title, x_label, lines, unit, limit=limit)


def _timeline(timeline: Record, column: str, unit_s: float) -> list[Point]:
    return [(number * timeline["part_s"] / unit_s, *values) for number, values in enumerate(timeline[column], 1)]


def sweep_charts(sweep: Sweep, part: Slice) -> Iterator[Chart | None]:
    """A gate's limit is drawn where all the studies share it."""
    labels = [value_text(point["settings"][part.key]) for point in part.points]
    for column in CHARTED:
        condition, figure = WATCHED[column]
        lines = {agent: _sweep_line(part, agent, column) for agent in sweep.agents}
        limits = {point["gates"].get(FIGURES[figure].gate) for point in part.points}
        limit = limits.pop() if condition == "deployed" and len(limits) == 1 else None
        title = as_title(column_label(column))
        yield line_chart(title, part.key, lines, FIGURES[figure].unit, labels, limit, figure != "success_rate")


def _sweep_line(part: Slice, agent: str, column: str) -> list[Point]:
    found = (point["agents"][agent]["figures"][column] if agent in point["agents"] else None for point in part.points)
    return [(at, each["value"], each["low"], each["high"]) for at, each in enumerate(found) if each]
