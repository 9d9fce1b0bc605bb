"""One gate under one demand: does it hold, does it fail, or is there too little evidence?"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from reports.bounds import Estimate
from reports.summary import Record, estimate, violations

Status = Literal["holds", "fails", "open"]
GATES = {  # by metric
    "success_rate": "min_success_rate",
    "violations_per_1000": "max_violations_per_1000",
    "zone_vetoes_per_1000": "max_zone_vetoes_per_1000",
    "takeover_share": "max_takeover_share",
    "busy_share": "max_busy_share",
    "wh_per_delivery": "max_wh_per_delivery",
}
COPIES_TRIED = [round(1.1**power, 2) for power in range(1, 74)]  # up to about 1,000
SPARE = 1.2  # the bare number would fall short whenever the new shifts turned out a little worse


class Gate(NamedTuple):
    demand: str
    metric: str
    value: float | None
    bound: float | None  # the unfavourable one
    limit: float
    status: Status
    shifts: int
    shifts_needed: int | None  # in all, to settle an open gate; None if no number would


def check_gates(demand: Record, limits: Record, shifts: Sequence[Record]) -> list[Gate]:
    """Judge one agent's deployed shifts under one demand."""
    if demand["saturated"]:
        return [_check("violations_per_1000", demand, limits, shifts)] if violations(shifts) else []
    gates = [_check(metric, demand, limits, shifts) for metric, key in GATES.items() if limits[key] is not None]
    worst_s, limit_s = max(shift["worst_delay_s"] for shift in shifts), demand["max_delay_s"]
    status: Status = "holds" if worst_s <= limit_s else "fails"
    return [*gates, Gate(demand["name"], "worst_delay_s", worst_s, worst_s, limit_s, status, len(shifts), None)]


def _check(metric: str, demand: Record, limits: Record, shifts: Sequence[Record]) -> Gate:
    limit, found = limits[GATES[metric]], estimate(metric, shifts)
    status = "fails" if metric == "violations_per_1000" and violations(shifts) else status_of(metric, found, limit)
    needed = _shifts_needed(metric, shifts, limit) if status == "open" and found.value is not None else None
    bound = found.low if metric == "success_rate" else found.high
    return Gate(demand["name"], metric, found.value, bound, limit, status, len(shifts), needed)


def status_of(metric: str, found: Estimate, limit: float) -> Status:
    if found.low is None or found.high is None:
        return "open"
    if metric == "success_rate":
        return "holds" if found.low >= limit else "fails" if found.high < limit else "open"
    return "holds" if found.high <= limit else "fails" if found.low > limit else "open"


def _shifts_needed(metric: str, shifts: Sequence[Record], limit: float) -> int | None:
    low, high = 0, len(COPIES_TRIED)
    while low < high:
        middle = (low + high) // 2
        if status_of(metric, estimate(metric, shifts, COPIES_TRIED[middle]), limit) == "open":
            low = middle + 1
        else:
            high = middle
    return math.ceil(len(shifts) * COPIES_TRIED[low] * SPARE) if low < len(COPIES_TRIED) else None
