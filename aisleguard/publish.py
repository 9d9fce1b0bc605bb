"""From a study's outcome to its results, and the files that users read."""

import hashlib
import platform
from importlib.metadata import version
from pathlib import Path

from aisleguard.checks.findings import findings
from aisleguard.reporting.floor_maps import floor_maps
from aisleguard.reporting.margins import margins
from aisleguard.reporting.moments import moments
from aisleguard.reporting.stored import write_run
from aisleguard.reward_audit import reward_findings
from aisleguard.study import Outcome, Retest
from reports.recommendation import recommend
from reports.results import Results
from reports.summary import Record, summarise
from reports.verdict import judge
from scenarios.scenario import Scenario
from warehouse.demand import Saturated

PACKAGES = ("aisleguard", "numpy", "numba", "scipy", "simpy")


def publish(scenario: Scenario, outcome: Outcome, folder: Path | None, command: str, retest: Retest) -> Results:
    """`command` is the one that reproduces the run."""
    resolved = scenario.resolved()
    training = [row for trained in outcome.trained for row in trained.rounds]
    results = Results(
        resolved,
        outcome.shifts,
        summarise(outcome.shifts, outcome.delays_s, scenario.site.shift_s),
        training,
        judge(resolved, outcome.shifts, training, outcome.delays_s),
        [finding._asdict() for finding in (*findings(scenario), *reward_findings(scenario))],
        _about_run(scenario, command),
    )
    results.recommendation = recommend(results)
    if results.recommendation:
        policies = [trained for trained in outcome.trained if trained.agent == results.recommendation["agent"]]
        results.margins = margins(scenario, policies, retest)
    if folder is not None:
        scenes = {"maps": floor_maps(scenario, outcome), "moments": moments(scenario, results, outcome.trained)}
        write_run(folder, results, scenes)
    return results


def _about_run(scenario: Scenario, command: str) -> Record:
    shift_s = scenario.site.shift_s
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
