"""The answer that a manager reads first, and the conditions of a pilot."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from reports.figures import FIGURES, VIOLATIONS, shown, shown_limit
from reports.results import Results
from reports.summary import Record, violations
from reports.verdict import GO, INSUFFICIENT, NO_GO
from reports.words import counted, duration

SEVERITY = {"holds": 0, "open": 1, "fails": 2}


class Answer(NamedTuple):
    verdict: str
    headline: str
    reason: str


class Stop(NamedTuple):
    """A reason to stop the pilot, beside the figure that was simulated."""

    when: str
    limit: str
    simulated: str


def answer(results: Results) -> Answer:
    robots = counted(results.scenario["fleet"]["robots"], "robot")
    if chosen := results.recommendation:
        return Answer(GO, f"Pilot {chosen['agent']} with {robots}", chosen["reason"])
    if undecided := [verdict for verdict in results.verdicts if verdict["verdict"] == INSUFFICIENT]:
        nearest = min(undecided, key=lambda verdict: verdict["more_shifts"] or math.inf)
        reason = nearest["reasons"][0]
        if nearest["more_shifts"]:
            lead = f"No agent has been shown to pass. {nearest['agent']} fails no gate so far. "
            reason = lead + what_would_settle(results, nearest)
        return Answer(INSUFFICIENT, "Too little evidence to start a pilot", reason)
    nearest = min(results.verdicts, key=lambda verdict: len(verdict["reasons"]))
    lead = f"Every agent fails. The nearest is {nearest['agent']}. " if len(results.verdicts) > 1 else ""
    return Answer(NO_GO, f"Do not pilot with {robots}", lead + nearest["reasons"][0])


def what_would_settle(results: Results, verdict: Record) -> str:
    evaluation = results.scenario["evaluation"]
    more = verdict["more_shifts"]
    shifts = evaluation["shifts"] + math.ceil(more / evaluation["seeds"])
    return f"About {counted(more, 'more shift')} under each demand would settle it: run with --shifts {shifts}."


def basis(results: Results) -> str:
    """What was simulated."""
    evaluation = results.scenario["evaluation"]
    shifts = f"{counted(len(results.shifts), 'shift')} of {duration(evaluation['shift_s'])}"
    if not results.long_runs:
        return shifts
    return f"{counted(len(results.long_runs), 'long run')} of {duration(evaluation['nonstop_s'])} and {shifts}"


def tightest_gates(gates: Sequence[Record]) -> dict[str, Record]:
    """For each metric, its gate under the demand where it does worst."""

    def strain(gate: Record) -> tuple[int, float]:
        if gate["bound"] is None:
            return SEVERITY[gate["status"]], math.inf
        share = gate["bound"] / (gate["limit"] or 1)
        return SEVERITY[gate["status"]], -share if FIGURES[gate["metric"]].more_is_better else share

    return {gate["metric"]: gate for gate in sorted(gates, key=strain)}


def violations_per_hour(results: Results, agent: str) -> float | None:
    """The upper bound per hour of the whole fleet, under the timed demand where it is highest."""
    rows = [row for row in results.rows(agent=agent, condition="deployed") if row["delivered"]]
    timed = [row for row in rows if not results.demands[row["demand"]]["saturated"]] or rows
    bounds = {row["demand"]: row["violations_per_1000"]["high"] for row in timed}
    if results.long_runs:
        gates = results.verdict_on(agent)["gates"]
        bounds = {gate["demand"]: gate["bound"] for gate in gates if gate["metric"] == VIOLATIONS}
    rates = [bounds[row["demand"]] / 1000 * row["deliveries_per_hour"] for row in timed if bounds.get(row["demand"])]
    return max(rates, default=None)


def hourly_note(results: Results, agent: str) -> str:
    """The violations seen with the supervisor on, and their bound in operating hours."""
    rate = violations_per_hour(results, agent)
    if rate is None:
        return ""
    seen = sum(row["violations"] for row in results.rows(agent=agent, condition="deployed"))
    seen += violations(results.evidence.of(agent).long_runs)
    if rate > 0.5:
        bound = f"{math.ceil(rate * 10) / 10:,.1f} per operating hour"
    else:
        bound = f"one in {math.floor(1 / rate):,} operating hours"
    return f"With the supervisor: {counted(seen, 'violation')}; the rate may be up to {bound}."


def margin_note(margin: Record) -> str:
    what = f"{margin['factor']:g}× {margin['change']}"
    outcome = {GO: "still passes", NO_GO: "fails", INSUFFICIENT: "is not shown to pass"}[margin["verdict"]]
    return f"At {what} it {outcome}."


def headroom(results: Results, change: str) -> float:
    """The factor at which the recommended agent is known to pass."""
    return next((m["factor"] for m in results.margins if m["change"] == change and m["verdict"] == GO), 1.0)


def load_limits(results: Results) -> dict[str, float]:
    """Orders an hour, averaged over a shift, by demand. A log's limit is that of its busiest window."""
    factor = headroom(results, "demand")
    demands = results.demands
    peaks = {demand["file"] for demand in demands.values() if demand["busiest"]}
    return {
        name: math.floor(round(rate * factor, 6)) or round(rate * factor, 2)
        for name, rate in results.run["orders_per_hour"].items()
        if demands[name]["busiest"] or demands[name]["file"] not in peaks
    }


def stop_rules(results: Results, agent: str) -> list[Stop]:
    """One for each gate that the agent was judged by. A violation leads."""
    gates = tightest_gates(results.verdict_on(agent)["gates"])
    rules = [Stop(FIGURES[VIOLATIONS].stop_when, "even once", "never")]
    for name in FIGURES:
        if name != VIOLATIONS and (gate := gates.get(name)):
            rules.append(Stop(FIGURES[name].stop_when, shown_limit(name, gate["limit"]), shown(name, gate["value"])))
    return rules
