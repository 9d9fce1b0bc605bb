"""Supervise hostile agents on generated floors for many robot-steps, and count what goes wrong.

Each floor runs for an hour, for a day with its closures repeating every hour, and for a day with breakdowns.
Run from the project's root: python -m benchmarks.soak [--steps N]. The simulator itself stops at any collision.
"""

import argparse
import sys
import time
from collections import Counter, defaultdict

import joblib

from aisleguard.checks.findings import findings
from aisleguard.simulation.warm_up import compile_kernels
from benchmarks.hostile import AGENTS, HOSTILE, supervised_shift
from benchmarks.random_sites import random_scenario
from scenarios.scenario import Scenario
from warehouse.arrays import NONE
from warehouse.model import Warehouse

SITES_AT_A_TIME = 10
HOUR_S, DAY_S = 3600, 86_400
RUNS = ("hour", "day", "breakdowns")
# The findings that withdraw a promise. A site with any other finding must still be safe.
WARNINGS = {"charging-power", "small-reserve", "charger-outage", "low-start", "no-room", "breakdown-in-zone", "crowded"}


def scenario_for(run: str, site: int) -> Scenario:
    if run == "hour":
        return random_scenario(site, HOUR_S)
    return random_scenario(site, DAY_S, repeats_s=HOUR_S, breakdowns=run == "breakdowns")


def agents_for(run: str, site: int) -> tuple[str, ...]:
    """Hostile agents are slow, as they are written in Python, so they take turns at the long runs."""
    return AGENTS if run == "hour" else ("shortest-path", "random", list(HOSTILE)[site % len(HOSTILE)])


def has_warning(scenario: Scenario) -> bool:
    return any(finding.kind in WARNINGS for finding in findings(scenario))


def lost_orders(warehouse: Warehouse) -> int:
    """Those that are neither delivered, open, nor with a robot."""
    with_robots = sum(robot.order != NONE for robot in warehouse.robots)
    return len(warehouse.book.orders) - warehouse.deliveries - len(warehouse.book.open) - with_robots


def soak(run: str, site: int) -> Counter[str]:
    scenario = scenario_for(run, site)
    if has_warning(scenario):
        return Counter({"sites with warnings, skipped": 1})
    counts = Counter({"sites": 1})
    for agent in agents_for(run, site):
        shift = supervised_shift(scenario, agent)
        shift.run()
        totals, tally = shift.warehouse.totals, shift.tally
        counts.update(steps=tally.driving_ticks, vetoes_zone=tally.vetoes_zone, vetoes_battery=tally.vetoes_battery)
        counts.update(runs=1, breakdowns=shift.warehouse.breakdowns)
        counts.update(zone_violations=totals.zone_violations, stranded=totals.stranded)
        counts.update(lost_orders=lost_orders(shift.warehouse))
        if tally.violations:
            print(f"{run}, site {site}, {agent}: a violation at tick {tally.first_violation_tick}", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000_000, help="for each kind of run")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS)
    parser.add_argument("--first-site", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    compile_kernels()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with joblib.Parallel(arguments.jobs) as parallel:
        for run in arguments.runs:
            began, site = time.perf_counter(), arguments.first_site
            while counts[run]["steps"] < arguments.steps:
                for found in parallel(joblib.delayed(soak)(run, site + number) for number in range(SITES_AT_A_TIME)):
                    counts[run].update(found)
                site += SITES_AT_A_TIME
            print(f"{run}, in {time.perf_counter() - began:.0f} s")
            print(*(f"  {name}: {count:,}" for name, count in counts[run].items()), sep="\n", flush=True)
    sys.exit(any(found["zone_violations"] or found["stranded"] or found["lost_orders"] for found in counts.values()))


if __name__ == "__main__":
    main()
