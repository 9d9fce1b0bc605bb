"""One gate under one demand: does it hold, does it fail, or is there too little evidence?"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal, NamedTuple

from reports import bounds
from reports.evidence import CLEAN_RUNS, Evidence, is_gated
from reports.figures import FIGURES
from reports.sequential import Ratio
from reports.summary import METRICS, Record, columns, violations

Status = Literal["holds", "fails", "open"]
GATES = {  # by metric
    "success_rate": "min_success_rate",
    "violations_per_1000": "max_violations_per_1000",
    "zone_vetoes_per_1000": "max_zone_vetoes_per_1000",
    "takeover_share": "max_takeover_share",
    "busy_share": "max_busy_share",
    "wh_per_delivery": "max_wh_per_delivery",
}
VIOLATIONS, DELAY = "violations_per_1000", "worst_delay_s"
MOST_RUNS_ASKED = 100_000


class Gate(NamedTuple):
    demand: str
    metric: str
    value: float | None
    bound: float | None  # the unfavourable one
    limit: float
    status: Status
    runs: int  # the long runs that it was judged on; with none, it was judged on shifts
    runs_needed: int | None  # in all, to settle an open gate; None if no number would


def check_gates(scenario: Record, demand: Record, evidence: Evidence) -> list[Gate]:
    """Judge one agent under one demand. Shifts can fail a gate, but only long runs can pass one."""
    shifts, long_runs = evidence.under(demand["name"])
    if not shifts and not long_runs:
        return []
    gates = [
        _ratio_gate(metric, demand, scenario["gates"][key], shifts, long_runs)
        for metric, key in GATES.items()
        if scenario["gates"][key] is not None and (is_gated(demand) or metric == VIOLATIONS)
    ]
    if not demand["saturated"]:
        gates.append(_delay_gate(scenario["evaluation"], demand, shifts, long_runs))
    return gates if is_gated(demand) else [gate for gate in gates if gate.status == "fails"]


def _ratio_gate(
    metric: str, demand: Record, limit: float, shifts: Sequence[Record], long_runs: Sequence[Record]
) -> Gate:
    seen = [*shifts, *long_runs]
    has_violation = metric == VIOLATIONS and violations(seen) > 0
    judged = seen if has_violation else long_runs or shifts
    ratio, scale = _ratio(metric, judged), METRICS[metric].scale
    value, low, high = (None if number is None else number * scale for number in ratio.estimate())

    status: Status = "fails" if has_violation else _status(metric, ratio, limit)
    if status == "holds" and not long_runs:
        status = "open"
    needed = None
    if status == "open" and long_runs and value is not None:
        needed = _runs_needed(metric, ratio, limit, len(long_runs))
    bound = low if FIGURES[metric].more_is_better else high
    return Gate(demand["name"], metric, value, bound, limit, status, len(long_runs), needed)


def _delay_gate(evaluation: Record, demand: Record, shifts: Sequence[Record], long_runs: Sequence[Record]) -> Gate:
    """It also stands for the violations in asking for so many runs that trouble in one of ten would have shown."""
    worst_s = max(record["worst_delay_s"] for record in (*shifts, *long_runs))
    limit_s = demand["max_delay_s"]
    needed = max(CLEAN_RUNS, evaluation["seeds"]) if can_fail(evaluation, demand) else None
    status: Status = "open"
    if worst_s > limit_s:
        status, needed = "fails", None
    elif needed and len(long_runs) >= needed:
        status, needed = "holds", None
    return Gate(demand["name"], DELAY, worst_s, worst_s, limit_s, status, len(long_runs), needed)


def can_fail(evaluation: Record, demand: Record) -> bool:
    """Whether a long run leaves time for an order to break the demand's delay gate."""
    return bool(demand["max_delay_s"] < evaluation["nonstop_s"])


def status_of(metric: str, records: Sequence[Record], limit: float) -> Status:
    return _status(metric, _ratio(metric, records), limit)


def misses(metric: str, value: float, limit: float) -> bool:
    return value < limit if FIGURES[metric].more_is_better else value > limit


def _ratio(metric: str, records: Sequence[Record]) -> Ratio:
    return Ratio(*columns(metric, records), is_share=METRICS[metric].bound is bounds.share)


def _status(metric: str, ratio: Ratio, limit: float, copies: float = 1) -> Status:
    if ratio.is_unknown:
        return "open"
    limit /= METRICS[metric].scale
    is_below, is_above = ratio.is_below(limit, copies), ratio.is_above(limit, copies)
    holds, fails = (is_above, is_below) if FIGURES[metric].more_is_better else (is_below, is_above)
    return "holds" if holds else "fails" if fails else "open"


def _runs_needed(metric: str, ratio: Ratio, limit: float, runs: int) -> int | None:
    """If the new runs turn out like the old."""

    def settles(count: int) -> bool:
        return _status(metric, ratio, limit, count / runs) != "open"

    needed = bisect_left(range(MOST_RUNS_ASKED), True, lo=runs, key=settles)
    return needed if needed < MOST_RUNS_ASKED else None
