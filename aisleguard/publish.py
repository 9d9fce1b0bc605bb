"""From a study's outcome to its results, and the files that users read."""

import json
import platform
from importlib.metadata import version
from pathlib import Path

from aisleguard.findings import findings
from aisleguard.study import Outcome, Retest
from reports.page import render_page
from reports.results import Results
from reports.summary import summarise
from reports.tables import write_csv
from reports.verdict import judge
from scenarios.scenario import Scenario

PACKAGES = ("aisleguard", "numpy", "numba", "scipy", "simpy")


def publish(scenario: Scenario, outcome: Outcome, folder: Path | None, command: str, retest: Retest) -> Results:
    """`command` is the one that reproduces the run."""
    resolved = scenario.resolved()
    training = [row for trained in outcome.trained for row in trained.rounds]
    versions = {"python": platform.python_version(), **{package: version(package) for package in PACKAGES}}
    results = Results(
        resolved,
        outcome.shifts,
        summarise(outcome.shifts),
        training,
        judge(resolved, outcome.shifts, training),
        [finding._asdict() for finding in findings(scenario)],
        {"command": command, "versions": versions, "unset": scenario.unset},
    )
    if folder is not None:
        write_csv(folder / "shifts.csv", results.shifts)
        (folder / "report.html").write_text(render_page(results), encoding="utf-8")
        (folder / "results.json").write_text(json.dumps(results.as_json(), allow_nan=False), encoding="utf-8")
    return results
