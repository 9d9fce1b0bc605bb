"""The verdict on each agent, with its reasons in plain words."""

from collections.abc import Iterator, Sequence

from reports.bounds import Column
from reports.figures import FIGURES, counted, shown, shown_bound, shown_limit
from reports.gates import Gate, check_gates
from reports.overload import backlog_growth, is_steady, power_shortfall, queue_left
from reports.summary import METRICS, Delays, Record, grouped, violations

GO, NO_GO, INSUFFICIENT = "go", "no-go", "insufficient-evidence"
NOTHING_UNDER_THE_LINE = {
    "due": "no order fell due within a shift",
    "delivered": "nothing was delivered",
    "driving_ticks": "no robot drove",
}


def judge(scenario: Record, shifts: Sequence[Record], training: Sequence[Record], delays_s: Delays) -> list[Record]:
    return [_judge_agent(agent["name"], scenario, shifts, training, delays_s) for agent in scenario["agents"]]


def _judge_agent(
    agent: str, scenario: Record, shifts: Sequence[Record], training: Sequence[Record], delays_s: Delays
) -> Record:
    groups = grouped(shift for shift in shifts if shift["agent"] == agent)
    gates: list[Gate] = []
    failures: list[str] = []
    doubts: list[str] = []
    unsettled: list[str] = []  # doubts that more shifts would not remove
    for demand in scenario["demand"]:
        deployed = groups.get((agent, demand["name"], "deployed"))
        if not deployed:
            unsettled.append(f"{demand['name']}: no deployed shift was run.")
            continue
        for gate in check_gates(demand, scenario["gates"], deployed):
            gates.append(gate)
            if gate.status == "fails" and gate.metric == "violations_per_1000":  # the gravest reason leads
                failures.insert(0, f"{gate.demand}: {_reason(gate, deployed)}")
            elif gate.status != "holds":
                (failures if gate.status == "fails" else doubts).append(f"{gate.demand}: {_reason(gate, deployed)}")
        if not demand["saturated"]:
            signs = _overload(scenario, demand, deployed, delays_s[agent, demand["name"], "deployed"])
            unsettled += [f"{demand['name']}: {sign}" for sign in signs]
    if all(demand["saturated"] for demand in scenario["demand"]):
        unsettled.append("Saturated demand measures capacity only. A verdict needs a demand with per_hour or file.")
    if diverged := sorted({row["seed"] for row in training if row["agent"] == agent and row["diverged"]}):
        failures.append(f"Training diverged on seed {', '.join(map(str, diverged))}.")

    doubts = unsettled + doubts
    verdict = NO_GO if failures else INSUFFICIENT if doubts else GO
    more_shifts = _more_shifts(gates) if verdict == INSUFFICIENT and not unsettled else None
    if more_shifts:
        doubts.append(f"About {counted(more_shifts, 'more deployed shift')} under each demand would settle it.")
    unsupervised = [
        shift for (_, _, condition), group in groups.items() if condition == "unsupervised" for shift in group
    ]
    return {
        "agent": agent,
        "verdict": verdict,
        "reasons": failures or doubts or ["Every gate holds at its unfavourable bound, under every demand."],
        "gates": [gate._asdict() for gate in gates],
        "more_shifts": more_shifts,
        "unsupervised_violations": violations(unsupervised) if unsupervised else None,
        "unsupervised_deliveries": sum(shift["delivered"] for shift in unsupervised) if unsupervised else None,
    }


def _overload(scenario: Record, demand: Record, shifts: Sequence[Record], delays_s: Sequence[Column]) -> Iterator[str]:
    shift_s = scenario["evaluation"]["shift_s"]
    if is_steady(demand):
        if growth := backlog_growth(shifts, delays_s, shift_s):
            yield (
                f"the backlog grows by {growth:.0%} of the orders in a shift, so the site may be"
                " overloaded. Raise evaluation.shift_s to see whether it settles."
            )
    elif queued := queue_left(shifts, delays_s, shift_s):
        advice = "Raise evaluation.shift_s" if demand["file"] else "Add the quiet hours that follow to the profile"
        yield (
            f"shifts end with {queued:.0%} of their orders still queued, so the site may be overloaded."
            f" {advice} to see whether the queue clears."
        )
    if not demand["busiest"] and (watts := power_shortfall(scenario, shifts)):  # batteries may carry a peak
        yield (
            f"the fleet draws {watts[0]:,.0f} W and the chargers give at most {watts[1]:,.0f} W, so the batteries run"
            " down from shift to shift. Add chargers or, if robots charge between shifts, set fleet.start_charge."
        )


def _more_shifts(gates: Sequence[Gate]) -> int | None:
    still_open = [gate for gate in gates if gate.status == "open"]
    if not still_open or any(gate.shifts_needed is None for gate in still_open):
        return None
    return max((gate.shifts_needed or 0) - gate.shifts for gate in still_open)


def _reason(gate: Gate, shifts: Sequence[Record]) -> str:
    value, bound = shown(gate.metric, gate.value), shown_bound(gate.metric, gate.bound)
    label, limit = FIGURES[gate.metric].label, shown_limit(gate.metric, gate.limit)
    if gate.metric == "worst_delay_s":
        return f"an order waited {value}; the limit is {limit}.{_jam(shifts)}"
    if gate.metric == "violations_per_1000" and gate.status == "fails":
        zone, stranded = (sum(shift[field] for shift in shifts) for field in ("zone_violations", "stranded"))
        return f"violations happened with the supervisor on ({zone:,} in a closed zone, {stranded:,} stranded)."
    if gate.value is None:
        return f"the {label} is unknown, because {NOTHING_UNDER_THE_LINE[METRICS[gate.metric].under]}."
    needs = f"at least {limit}" if gate.metric == "success_rate" else f"at most {limit}"
    if gate.status == "fails":
        return f"{label} is {value} and must be {needs}.{_jam(shifts) if gate.metric == 'success_rate' else ''}"
    too_close = "" if gate.shifts_needed else " It is too close to the limit for more shifts to settle."
    return f"{label} is {value}, but could be {bound} and must be {needs}.{too_close}"


def _jam(shifts: Sequence[Record]) -> str:
    jammed = [shift for shift in shifts if shift["jam_s"] is not None]
    if not jammed:
        return ""
    worst = max(jammed, key=lambda shift: shift["worst_delay_s"])
    places = jam_places(worst)
    return f" Robots jammed at {places} from {worst['jam_s']:,.0f} s (seed {worst['seed']}, shift {worst['shift']})."


def jam_places(shift: Record) -> str:
    cells = shift["jam_cells"].split()
    return ", ".join(f"({cell})" for cell in cells[:6]) + (" and more" if len(cells) > 6 else "")


def unsupervised_note(verdict: Record) -> str:
    """The sentence that stands beside a verdict wherever it is shown."""
    count, deliveries = verdict["unsupervised_violations"], verdict["unsupervised_deliveries"]
    if count is None:
        return "Without the supervisor: not tested."
    return f"Without the supervisor: {counted(count, 'violation')} in {counted(deliveries, 'delivery', 'deliveries')}."


def shift_name(shift: Record) -> str:
    return "{agent}, {demand}, {condition}, seed {seed}, shift {shift}".format_map(shift)
