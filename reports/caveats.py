"""What a reader must know before relying on a verdict."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from reports.bounds import Estimate
from reports.figures import FIGURES, counted, listed, shown
from reports.gates import status_of
from reports.results import Results
from reports.summary import Record, grouped
from reports.verdict import GO

FAULTS = {"stall": "stall", "drift": "drift", "mtbf_s": "break down"}
ASSUMED = {
    "fleet.robots": "a fleet of {:,}",
    "floor.cell_m": "{:g} m cells",
    "fleet.speed_m_s": "{:g} m/s",
    "fleet.battery_wh": "{:,g} Wh batteries",
    "fleet.charge_w": "{:,g} W chargers",
    "fleet.handling_s": "{:g} s handling",
}
POWER = ("fleet.idle_w", "fleet.moving_w", "fleet.loaded_w")
LEFT_OUT = "People on the floor, closures that come without warning, and the time and room that turning takes."


class Caveat(NamedTuple):
    title: str
    text: str


def caveats(results: Results) -> Iterator[Caveat]:
    scenario, unset = results.scenario, results.run["unset"]
    if never := [verb for key, verb in FAULTS.items() if f"fleet.{key}" in unset]:
        keys = listed([key for key in FAULTS if f"fleet.{key}" in unset], "or")
        yield Caveat("Faults left out", f"Robots never {listed(never, 'or')}, since the scenario does not set {keys}.")
    guesses = [text.format(_setting(scenario, key)) for key, text in ASSUMED.items() if key in unset]
    if guesses := guesses + ["the power drawn"] * any(key in unset for key in POWER):
        yield Caveat("Defaults, not your figures", f"Never set: {listed(guesses)}.")
    deployed = [shift for shift in results.shifts if shift["condition"] == "deployed"] or results.shifts
    charged = {shift["agent"] for shift in deployed if shift["charges"]}
    if uncharged := [agent for agent in results.agents if agent not in charged]:
        who = f" under {listed(uncharged)}" if charged else ""
        yield Caveat("The fleet never charged", f"No robot visited a charger{who}, so charging is untested.")
    if jammed := [shift for shift in deployed if shift["jam_s"] is not None]:
        who = listed(list(dict.fromkeys(shift["agent"] for shift in jammed)))
        yield Caveat("Jams", f"Robots jammed in {len(jammed):,} of {counted(len(deployed), 'shift')}, under {who}.")
    if weak := list(_weak_seeds(results)):
        yield Caveat("Seeds differ", f"A go pools all seeds, and some miss a gate on their own: {'; '.join(weak)}.")
    yield Caveat("Not in the model", LEFT_OUT)


def _weak_seeds(results: Results) -> Iterator[str]:
    """A pilot runs one trained policy, so the others' good figures do not help it. One example for each agent."""
    for verdict in results.verdicts:
        agent = verdict["agent"]
        if verdict["verdict"] != GO or not any(row["agent"] == agent for row in results.training):
            continue
        misses = (
            f"seed {seed} of {agent} ({FIGURES[name].label} {shown(name, value)} under {gate['demand']})"
            for gate in verdict["gates"]
            for name in [gate["metric"]]
            for row in results.rows(agent=agent, demand=gate["demand"], condition="deployed")
            for seed, value in enumerate(row["by_seed"][name])
            if value is not None and status_of(name, Estimate(value, value, value), gate["limit"]) == "fails"
        )
        yield from islice(misses, 1)


def _setting(scenario: Record, key: str) -> object:
    section, name = key.split(".")
    return scenario[section][name]


def jams(results: Results) -> list[Record]:
    """The worst jammed shift of each agent, demand and condition, with the number of such shifts. Deployed first."""
    groups = grouped(shift for shift in results.shifts if shift["jam_s"] is not None).values()
    worst = [{**max(group, key=lambda shift: shift["worst_delay_s"]), "count": len(group)} for group in groups]
    return sorted(worst, key=lambda shift: (shift["condition"] != "deployed", -shift["worst_delay_s"]))
