"""When to look at an agent's long runs again, and when to stop. The bounds hold whenever that is."""

from reports.evidence import CLEAN_RUNS, Evidence, is_gated, most_long_runs
from reports.gates import can_fail, check_gates
from reports.summary import Record
from reports.verdict import has_failed

FIRST_LOOK = 4  # also for an agent that has failed in its shifts, to show when and why
LEAST_STEP = 2
MOST_GROWTH = 3


def long_runs_wanted(scenario: Record, evidence: Evidence) -> dict[str, int]:
    """From one agent's evidence so far, how many long runs it should have in all, by demand."""
    most = most_long_runs(scenario)
    demands = [demand for demand in scenario["demand"] if is_gated(demand)]
    if not evidence.long_runs:
        return {demand["name"]: min(FIRST_LOOK, most) for demand in demands}
    if has_failed(scenario, evidence):
        return {}
    return {demand["name"]: min(_next_look(scenario, demand, evidence, most), most) for demand in demands}


def _next_look(scenario: Record, demand: Record, evidence: Evidence, most: int) -> int:
    gates = check_gates(scenario, demand, evidence)
    made = gates[0].runs
    needed = max((gate.runs_needed or most + 1 for gate in gates if gate.status == "open"), default=0)
    if needed > most:  # a forecast from a few runs is too rough to give up on
        needed = CLEAN_RUNS
    if needed <= made or not can_fail(scenario["evaluation"], demand):
        return made
    return min(max(needed, made + LEAST_STEP), MOST_GROWTH * made)
