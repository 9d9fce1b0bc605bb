"""The verdict on each agent."""

import math
from collections.abc import Sequence

from reports.evidence import LONG_RUNS_PER_SHIFT, Evidence, is_gated, least_shifts, most_long_runs, planned_shifts
from reports.figures import DELAY, VIOLATIONS
from reports.gates import Gate, can_fail, check_gates
from reports.reasons import record_name, why_it_fails, why_it_is_open
from reports.summary import Record, violations
from reports.words import counted, duration

GO, NO_GO, INSUFFICIENT = "go", "no-go", "insufficient-evidence"
SPARE = 1.2  # the bare number of runs would fall short whenever the new ones turned out a little worse


def judge(scenario: Record, evidence: Evidence) -> list[Record]:
    """The `verdicts` of results.json."""
    return [_judge_agent(agent["name"], scenario, evidence.of(agent["name"])) for agent in scenario["agents"]]


def has_failed(scenario: Record, evidence: Evidence) -> bool:
    """Whether one agent's evidence gives no-go."""
    return bool(_failures(scenario, _gates(scenario, evidence), evidence))


def _judge_agent(agent: str, scenario: Record, evidence: Evidence) -> Record:
    gates = _gates(scenario, evidence)
    more_shifts = None
    if reasons := _failures(scenario, gates, evidence):
        verdict = NO_GO
    elif reasons := _doubts(scenario, gates, evidence):
        verdict = INSUFFICIENT
        if more_shifts := _more_shifts(scenario, gates):
            reasons.append(f"About {counted(more_shifts, 'more deployed shift')} under each demand would settle it.")
    else:
        verdict = GO
        nonstop = duration(scenario["evaluation"]["nonstop_s"])
        reasons = [f"Every gate holds at its unfavourable bound, under every demand, for {nonstop} without a break."]
    unsupervised = [shift for shift in evidence.shifts if shift["condition"] == "unsupervised"]
    return {
        "agent": agent,
        "verdict": verdict,
        "reasons": reasons,
        "gates": [gate._asdict() for gate in gates],
        "more_shifts": more_shifts,
        "unsupervised_violations": violations(unsupervised) if unsupervised else None,
        "unsupervised_deliveries": sum(shift["delivered"] for shift in unsupervised) if unsupervised else None,
    }


def _gates(scenario: Record, evidence: Evidence) -> list[Gate]:
    return [gate for demand in scenario["demand"] for gate in check_gates(scenario, demand, evidence)]


def _failures(scenario: Record, gates: Sequence[Gate], evidence: Evidence) -> list[str]:
    failing = [gate for gate in gates if gate.status == "fails"]
    failing.sort(key=lambda gate: gate.metric != VIOLATIONS)  # the gravest leads
    reasons = [f"{gate.demand}: {why_it_fails(scenario, gate, evidence)}" for gate in failing]
    if diverged := sorted({row["seed"] for row in evidence.training if row["diverged"]}):
        reasons.append(f"Training diverged on seed {', '.join(map(str, diverged))}.")
    return reasons


def _doubts(scenario: Record, gates: Sequence[Gate], evidence: Evidence) -> list[str]:
    gated = [demand["name"] for demand in scenario["demand"] if is_gated(demand)]
    if not gated:
        return ["Saturated demand measures capacity only. A verdict needs a demand with per_hour or file."]
    if untested := [name for name in gated if not any(evidence.under(name))]:
        return [f"{name}: no deployed shift was run." for name in untested]
    still_open = [gate for gate in gates if gate.status == "open"]
    if evidence.long_runs:
        # A gate that cannot be passed ends the runs early, and so leaves the others open.
        still_open = [gate for gate in still_open if gate.metric == DELAY and not gate.runs_needed] or still_open
        return [f"{gate.demand}: {why_it_is_open(scenario, gate, evidence)}" for gate in still_open]
    if math.isinf(least_shifts(scenario["gates"])):
        return ["A gate allows nothing, and no number of runs can show that."]
    shifts = counted(planned_shifts(scenario), "deployed shift")
    nonstop = duration(scenario["evaluation"]["nonstop_s"])
    return [f"A study of {shifts} is too small for go, so the site was not run for {nonstop} without a break."]


def _more_shifts(scenario: Record, gates: Sequence[Gate]) -> int | None:
    """How many more would allow the long runs that settle the open gates. None if no number would."""
    gated = [demand for demand in scenario["demand"] if is_gated(demand)]
    if not gates or not all(can_fail(scenario["evaluation"], demand) for demand in gated):
        return None
    if most_long_runs(scenario):
        runs = max(gate.runs_needed or math.inf for gate in gates if gate.status == "open")
        shifts = SPARE * runs / LONG_RUNS_PER_SHIFT
    else:
        shifts = least_shifts(scenario["gates"])
    return max(1, math.ceil(shifts) - planned_shifts(scenario)) if shifts < math.inf else None


def in_brief(verdict: Record) -> Record:
    """What sweeps, approvals and the service keep of a verdict."""
    return {key: verdict[key] for key in ("verdict", "reasons", "unsupervised_violations", "unsupervised_deliveries")}


def unsupervised_note(verdict: Record) -> str:
    """The sentence that stands beside a verdict wherever it is shown."""
    count, deliveries = verdict["unsupervised_violations"], verdict["unsupervised_deliveries"]
    if count is None:
        return "Without the supervisor: not tested."
    return f"Without the supervisor: {counted(count, 'violation')} in {counted(deliveries, 'delivery', 'deliveries')}."


def shift_name(shift: Record) -> str:
    """Of a shift or a long run."""
    return f"{shift['agent']}, {shift['demand']}, {shift.get('condition', 'deployed')}, {record_name(shift)}"
