"""The main job, from a scenario to its results."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import structlog

from aisleguard import run_folder
from aisleguard.publish import publish
from aisleguard.study import Progress, run_study
from reports.results import Results
from scenarios.errors import InputError
from scenarios.load import load, study_size
from scenarios.scenario import Scenario


def evaluate(
    scenario: str | Path | None = None,
    *,
    out: str | Path | None = None,
    seeds: int | None = None,
    shifts: int | None = None,
    jobs: int | None = None,
    trace: bool = False,
) -> Results:
    """Train and evaluate every agent of a scenario file or a built-in scenario.

    Files are written only if `out` names a folder. Bad input raises `aisleguard.InputError`.
    """
    folder = None if out is None else Path(out)
    return evaluate_scenario(load(scenario, study_size(seeds, shifts)), folder, jobs=jobs, trace=trace)


def evaluate_scenario(
    scenario: Scenario,
    folder: Path | None,
    *,
    jobs: int | None = None,
    trace: bool = False,
    progress: Progress = lambda done, total: None,
) -> Results:
    if trace and folder is None:
        raise InputError("traces need a folder to go in: give out", "trace")
    if jobs is not None and jobs < 1:
        raise InputError(f"should be at least 1, not {jobs}", "jobs")
    if folder is not None:
        run_folder.claim(folder, scenario)
    with _event_log(folder) as log:

        def on_progress(done: int, total: int) -> None:
            log.info("progress", done=done, total=total)
            progress(done, total)

        log.info("study started", scenario=scenario.spec.name, fingerprint=scenario.fingerprint)
        outcome = run_study(scenario, jobs, folder if trace else None, on_progress)
        if folder is not None:
            for trained in outcome.trained:
                run_folder.save_policy(folder, scenario, trained)
        results = publish(
            scenario,
            outcome,
            folder,
            _command(scenario),
            lambda other, policies: run_study(other, jobs, None, progress, policies),
        )
        for verdict in results.verdicts:
            log.info("verdict", agent=verdict["agent"], verdict=verdict["verdict"])
    return results


def _command(scenario: Scenario) -> str:
    words = ["aisleguard", "evaluate", scenario.source]
    for key in ("seeds", "shifts"):
        if f"evaluation.{key}" not in scenario.unset:
            words += [f"--{key}", str(getattr(scenario.spec.evaluation, key))]
    return shlex.join(words)


@contextmanager
def _event_log(folder: Path | None) -> Iterator[Any]:
    """One JSON object a line. The host program's own logging set-up is left alone."""
    processors: list[Any] = [structlog.processors.TimeStamper("iso"), structlog.processors.JSONRenderer()]
    if folder is None:
        yield structlog.wrap_logger(structlog.ReturnLogger(), processors)
        return
    with (folder / "events.jsonl").open("a", encoding="utf-8") as file:
        yield structlog.wrap_logger(structlog.WriteLogger(file), processors)
