"""One gate under one demand: does it hold, does it fail, or is there too little evidence?"""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal, NamedTuple

from reports import bounds
from reports.evidence import CLEAN_RUNS, Evidence, is_gated
from reports.figures import DELAY, FIGURES, FORMULAS, VIOLATIONS
from reports.sequential import Ratio
from reports.summary import Record, columns, scaled, violations

Status = Literal["holds", "fails", "open"]
MOST_RUNS_ASKED = 100_000


class Gate(NamedTuple):
    """How one agent stands against one limit, under one demand."""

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
    names = FORMULAS if is_gated(demand) else [VIOLATIONS]
    limits = {name: scenario["gates"].get(FIGURES[name].gate) for name in names}
    gates = [_ratio_gate(name, demand, limit, shifts, long_runs) for name, limit in limits.items() if limit is not None]
    if not demand["saturated"]:
        gates.append(_delay_gate(scenario["evaluation"], demand, shifts, long_runs))
    return gates if is_gated(demand) else [gate for gate in gates if gate.status == "fails"]


def _ratio_gate(
    metric: str, demand: Record, limit: float, shifts: Sequence[Record], long_runs: Sequence[Record]
) -> Gate:
    seen = [*shifts, *long_runs]
    has_violation = metric == VIOLATIONS and violations(seen) > 0
    judged = seen if has_violation else long_runs or shifts
    ratio = Ratio(*columns(metric, judged), is_share=FORMULAS[metric].bounds is bounds.share)
    value, low, high = scaled(metric, ratio.estimate())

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
    gate = Gate(demand["name"], DELAY, worst_s, worst_s, limit_s, "open", len(long_runs), needed)
    if worst_s > limit_s:
        return gate._replace(status="fails", runs_needed=None)
    if needed and len(long_runs) >= needed:
        return gate._replace(status="holds", runs_needed=None)
    return gate


def can_fail(evaluation: Record, demand: Record) -> bool:
    """Whether a long run leaves time for an order to break the demand's delay gate."""
    return bool(demand["max_delay_s"] < evaluation["nonstop_s"])


def _status(metric: str, ratio: Ratio, limit: float, copies: float = 1) -> Status:
    if ratio.is_unknown:
        return "open"
    limit /= FORMULAS[metric].scale
    holds, fails = ratio.is_below(limit, copies), ratio.is_above(limit, copies)
    if FIGURES[metric].more_is_better:
        holds, fails = fails, holds
    if holds:
        return "holds"
    return "fails" if fails else "open"


def _runs_needed(metric: str, ratio: Ratio, limit: float, runs: int) -> int | None:
    """If the new runs turn out like the old."""
    counts = range(MOST_RUNS_ASKED)
    needed = bisect_left(counts, True, lo=runs, key=lambda count: _status(metric, ratio, limit, count / runs) != "open")
    return needed if needed < MOST_RUNS_ASKED else None
