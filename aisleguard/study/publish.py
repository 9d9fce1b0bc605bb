"""From a study's outcome to its results, and the files that users read."""

import hashlib
import platform
from collections.abc import Iterator
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

import numpy as np

from aisleguard.checks.findings import findings
from aisleguard.checks.reward_audit import reward_findings
from aisleguard.runs.result_files import write_run
from aisleguard.simulation.timeline import COLUMNS, PARTS
from aisleguard.study.floor_maps import floor_maps
from aisleguard.study.margins import margins
from aisleguard.study.moments import moments
from aisleguard.study.running import Measurements, Retest
from reports.recommendation import recommend
from reports.results import Results
from reports.summary import Record, summarise
from reports.verdict import judge
from scenarios.scenario import Scenario
from warehouse.demand import Saturated

PACKAGES = ("aisleguard", "numpy", "numba", "scipy", "simpy")


def publish(scenario: Scenario, measured: Measurements, folder: Path | None, command: str, retest: Retest) -> Results:
    """`command` is the one that reproduces the run."""
    resolved = scenario.resolved()
    evidence = measured.evidence
    results = Results(
        resolved,
        measured.shifts,
        summarise(measured.shifts, measured.delays_s, scenario.site.duration_s),
        list(evidence.training),
        judge(resolved, evidence),
        [finding._asdict() for finding in (*findings(scenario), *reward_findings(scenario))],
        _about_run(scenario, command),
        long_runs=list(evidence.long_runs),
        timelines=list(_timelines(scenario, measured)),
    )
    results.recommendation = recommend(results)
    if results.recommendation:
        policies = [trained for trained in measured.trained if trained.agent == results.recommendation["agent"]]
        results.margins = margins(scenario, policies, retest)
    if folder is not None:
        scenes = {"maps": floor_maps(scenario, measured), "moments": moments(scenario, results, measured.trained)}
        write_run(folder, results, scenes)
    return results


def _timelines(scenario: Scenario, measured: Measurements) -> Iterator[Record]:
    """For each agent and demand: each column's mean, least and most over the long runs, part by part."""
    for (agent, demand), runs in groupby(measured.long_runs, lambda run: (run.record["agent"], run.record["demand"])):
        timelines = [run.timeline for run in runs]
        parts = min(map(len, timelines))
        values = np.array([timeline[:parts] for timeline in timelines])
        spread = np.stack([values.mean(axis=0), values.min(axis=0), values.max(axis=0)], axis=2).round(3)
        columns = {name: spread[:, number].tolist() for number, name in enumerate(COLUMNS)}
        yield {"agent": agent, "demand": demand, "part_s": scenario.long_run_s(demand) / PARTS, **columns}


def _about_run(scenario: Scenario, command: str) -> Record:
    shift_s = scenario.site.duration_s
    return {
        "command": command,
        "versions": {"python": platform.python_version(), **{package: version(package) for package in PACKAGES}},
        "unset": scenario.unset,
        "orders_per_hour": {
            name: demand.expected_orders(shift_s) * 3600 / shift_s
            for name, demand in scenario.demands.items()
            if not isinstance(demand, Saturated)
        },
        "order_logs": {
            name: f"{len(log.pick):,} orders, digest "
            + hashlib.sha256(b"".join(column.tobytes() for column in log)).hexdigest()[:12]
            for name, log in scenario.logs.items()
        },
    }
