"""Supervise hostile agents on generated floors for many robot-steps, and count what goes wrong.

Run from the project's root: python -m benchmarks.soak [--steps N]. The simulator itself stops at any collision.
"""

import argparse
import sys
import time
from collections import Counter

import joblib

from aisleguard.checks.findings import findings
from aisleguard.warm_up import compile_kernels
from benchmarks.hostile import AGENTS, supervised_shift
from benchmarks.random_sites import random_scenario

SITES_AT_A_TIME = 40


def soak(site: int) -> Counter[str]:
    scenario = random_scenario(site)
    if findings(scenario):
        return Counter({"sites with findings, skipped": 1})
    counts = Counter({"sites": 1})
    for agent in AGENTS:
        shift = supervised_shift(scenario, agent)
        shift.run()
        totals, tally = shift.warehouse.totals, shift.tally
        counts.update(steps=tally.driving_ticks, vetoes_zone=tally.vetoes_zone, vetoes_battery=tally.vetoes_battery)
        counts.update(shifts=1, zone_violations=totals.zone_violations, stranded=totals.stranded)
        if tally.violations:
            print(f"site {site}, {agent}: a violation at tick {tally.first_violation_tick}", flush=True)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000_000)
    parser.add_argument("--first-site", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    compile_kernels()
    counts: Counter[str] = Counter()
    began, site = time.perf_counter(), arguments.first_site
    with joblib.Parallel(arguments.jobs) as parallel:
        while counts["steps"] < arguments.steps:
            for found in parallel(joblib.delayed(soak)(site + number) for number in range(SITES_AT_A_TIME)):
                counts.update(found)
            site += SITES_AT_A_TIME
    print(*(f"{name}: {count:,}" for name, count in counts.items()), sep="\n")
    print(f"{time.perf_counter() - began:.0f} s")
    sys.exit(bool(counts["zone_violations"] or counts["stranded"]))


if __name__ == "__main__":
    main()
