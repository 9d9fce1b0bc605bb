"""From shift records to one row of metrics for each agent, demand and condition."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from reports import bounds
from reports.bounds import Column, Estimate

Record = dict[str, Any]
Group = tuple[str, str, str]  # agent, demand, condition


class Metric(NamedTuple):
    label: str
    over: tuple[str, ...]  # shift fields, summed
    under: str
    bound: Callable[[Column, Column, float], Estimate]
    style: str  # a format specification
    scale: float = 1


METRICS = {
    "success_rate": Metric("success rate", ("on_time",), "due", bounds.share, ".1%"),
    "wh_per_delivery": Metric("Wh per delivery", ("energy_wh",), "delivered", bounds.cost, ",.2f"),
    "violations_per_1000": Metric(
        "violations per 1,000", ("zone_violations", "stranded"), "delivered", bounds.rare_events, ",.2f", 1000
    ),
    "zone_vetoes_per_1000": Metric(
        "zone vetoes per 1,000", ("vetoes_zone",), "delivered", bounds.rare_events, ",.1f", 1000
    ),
    "takeover_share": Metric("takeover share", ("takeover_ticks",), "driving_ticks", bounds.share, ".1%"),
    "busy_share": Metric("busy share", ("busy_ticks",), "robot_ticks", bounds.share, ".1%"),
}


def grouped(shifts: Iterable[Record]) -> dict[Group, list[Record]]:
    groups = defaultdict(list)
    for shift in shifts:
        groups[shift["agent"], shift["demand"], shift["condition"]].append(shift)
    return dict(groups)


def estimate(name: str, shifts: Sequence[Record], copies: float = 1) -> Estimate:
    metric = METRICS[name]
    over = np.array([sum(shift[field] for field in metric.over) for shift in shifts], float)
    under = np.array([shift[metric.under] for shift in shifts], float)
    return Estimate(*(x if x is None else x * metric.scale for x in metric.bound(over, under, copies)))


def violations(shifts: Iterable[Record]) -> int:
    return sum(shift["zone_violations"] + shift["stranded"] for shift in shifts)


def summarise(shifts: Iterable[Record]) -> list[Record]:
    return [
        {
            "agent": agent,
            "demand": demand,
            "condition": condition,
            **{name: estimate(name, group)._asdict() for name in METRICS},
            "worst_delay_s": max(shift["worst_delay_s"] for shift in group),
            "shifts": len(group),
            "delivered": sum(shift["delivered"] for shift in group),
            "violations": violations(group),
            "jams": sum(shift["jam_s"] is not None for shift in group),
        }
        for (agent, demand, condition), group in grouped(shifts).items()
    ]


def shown(name: str, value: float | None) -> str:
    """A metric's value as text."""
    if value is None:
        return "n/a"
    return f"{value:,.0f} s" if name == "worst_delay_s" else format(value, METRICS[name].style)
