"""From shift records to one row of metrics for each agent, demand and condition."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from reports import bounds
from reports.bounds import Column, Estimate

Record = dict[str, Any]
Group = tuple[str, str, str]  # agent, demand, condition

Delays = Mapping[Group, Sequence[Column]]  # an array for each shift of a group, in the order of the shifts


class Metric(NamedTuple):
    over: tuple[str, ...]  # shift fields, summed
    under: str
    bound: Callable[[Column, Column], Estimate]
    scale: float = 1


METRICS = {
    "success_rate": Metric(("on_time",), "due", bounds.share),
    "wh_per_delivery": Metric(("energy_wh",), "delivered", bounds.cost),
    "violations_per_1000": Metric(("zone_violations", "stranded"), "delivered", bounds.rare_events, 1000),
    "zone_vetoes_per_1000": Metric(("vetoes_zone",), "delivered", bounds.rare_events, 1000),
    "takeover_share": Metric(("takeover_ticks",), "driving_ticks", bounds.share),
    "busy_share": Metric(("busy_ticks",), "robot_ticks", bounds.share),
}
VETOES = ("vetoes_zone", "vetoes_battery", "vetoes_traffic")
TAIL = ("p50", "p95", "p99", "worst_5_percent", "max")


def grouped(shifts: Iterable[Record]) -> dict[Group, list[Record]]:
    groups = defaultdict(list)
    for shift in shifts:
        groups[group_of(shift)].append(shift)
    return dict(groups)


def group_of(record: Record) -> Group:
    return record["agent"], record["demand"], record["condition"]


def columns(name: str, records: Sequence[Record]) -> tuple[Column, Column]:
    """What each record adds to a metric, over the line and under it."""
    metric = METRICS[name]
    over = np.array([sum(record[field] for field in metric.over) for record in records], float)
    under = np.array([record[metric.under] for record in records], float)
    return over, under


def estimate(name: str, shifts: Sequence[Record]) -> Estimate:
    metric = METRICS[name]
    return Estimate(*(x if x is None else x * metric.scale for x in metric.bound(*columns(name, shifts))))


def ratio(records: Sequence[Record], over: Sequence[str], under: str, scale: float = 1) -> float | None:
    total = sum(record[under] for record in records)
    return scale * sum(record[field] for record in records for field in over) / total if total else None


def violations(shifts: Iterable[Record]) -> int:
    return sum(shift["zone_violations"] + shift["stranded"] for shift in shifts)


def delay_tail(delays_s: Sequence[Column]) -> dict[str, float | None]:
    """Each percentile is the delay of a real order: the first that so many orders do not exceed."""
    ordered = np.sort(np.concatenate(delays_s))
    if not len(ordered):
        return dict.fromkeys(TAIL)
    percentiles = np.percentile(ordered, [50, 95, 99], method="inverted_cdf")
    worst = ordered[-math.ceil(len(ordered) / 20) :]
    return dict(zip(TAIL, map(float, (*percentiles, worst.mean(), ordered[-1])), strict=True))


def summarise(shifts: Iterable[Record], delays_s: Delays, shift_s: float) -> list[Record]:
    return [_row(group, members, delays_s[group], shift_s) for group, members in grouped(shifts).items()]


def _row(group: Group, shifts: Sequence[Record], delays_s: Sequence[Column], shift_s: float) -> Record:
    places = defaultdict(list)
    for place, shift in enumerate(shifts):
        places[shift["seed"]].append(place)
    seeds = [
        _plain_figures([shifts[place] for place in places[seed]], [delays_s[place] for place in places[seed]], shift_s)
        for seed in sorted(places)
    ]
    return {
        **dict(zip(("agent", "demand", "condition"), group, strict=True)),
        **_plain_figures(shifts, delays_s, shift_s),
        **{name: estimate(name, shifts)._asdict() for name in METRICS},
        "delay_s": delay_tail(delays_s),
        "shifts": len(shifts),
        "orders": sum(shift["orders"] for shift in shifts),
        "delivered": sum(shift["delivered"] for shift in shifts),
        "violations": violations(shifts),
        "jams": sum(shift["jam_s"] is not None for shift in shifts),
        "by_seed": {name: [seed[name] for seed in seeds] for name in seeds[0]},
    }


def _plain_figures(shifts: Sequence[Record], delays_s: Sequence[Column], shift_s: float) -> Record:
    return {
        **{name: ratio(shifts, metric.over, metric.under, metric.scale) for name, metric in METRICS.items()},
        "worst_delay_s": max(shift["worst_delay_s"] for shift in shifts),
        "p95_delay_s": delay_tail(delays_s)["p95"],
        "deliveries_per_hour": sum(shift["delivered"] for shift in shifts) * 3600 / (len(shifts) * shift_s),
        "vetoes_per_1000": ratio(shifts, VETOES, "delivered", 1000),
    }


def value_of(row: Record, name: str) -> float | None:
    """A figure of a summary row, without its bounds."""
    value: float | None = row[name]["value"] if name in METRICS else row[name]
    return value
