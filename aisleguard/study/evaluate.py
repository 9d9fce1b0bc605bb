"""The main job, from a scenario to its results."""

import itertools
import shlex
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from aisleguard.own_agents.adapter import check_own_agents
from aisleguard.runs import run_folder
from aisleguard.runs.stored_policy import StoredPolicy
from aisleguard.simulation.training import Trained
from aisleguard.study.measurements import Measurements
from aisleguard.study.publish import publish
from aisleguard.study.runner.progress import BAR_STEPS, Progress, part_of
from aisleguard.study.running import open_runner
from reports.results import Results
from scenarios.load import load, study_size
from scenarios.scenario import Scenario
from warehouse.errors import InputError

LEFT_FOR_RETESTS = 0.3  # of the progress bar


def evaluate(
    scenario: str | Path | None = None,
    *,
    out: str | Path | None = None,
    seeds: int | None = None,
    shifts: int | None = None,
    jobs: int | None = None,
    trace: bool = False,
    cluster: str | None = None,
    policy: str | Path | None = None,
) -> Results:
    """Train and evaluate every agent of a scenario file or a built-in scenario, or re-test one policy file on it.

    Files are written only if `out` names a folder, and the same study goes on from what is finished there.
    Bad input raises `aisleguard.InputError`.
    """
    loaded = load(scenario, study_size(seeds, shifts))
    folder = None if out is None else Path(out)
    policy_file = None if policy is None else Path(policy)
    return evaluate_scenario(loaded, folder, jobs=jobs, trace=trace, cluster=cluster, policy_file=policy_file)


def evaluate_scenario(
    scenario: Scenario,
    folder: Path | None,
    *,
    jobs: int | None = None,
    trace: bool = False,
    progress: Progress = lambda done, total: None,
    cluster: str | None = None,
    policy_file: Path | None = None,
    command: str | None = None,
) -> Results:
    """`evaluate`, for a scenario that is loaded already. `command` is one that reproduces the run."""
    if trace and folder is None:
        raise InputError("traces need a folder to go in: give out", "trace")
    command = command or _command(scenario, policy_file)
    policy = None if policy_file is None else StoredPolicy.load(policy_file)
    given = []
    if policy:
        scenario, trained = policy.on_trial(scenario)
        given = [trained]
    check_own_agents(scenario)
    with open_runner(scenario, folder, policy, jobs, cluster, _part(progress, 0)) as runner:
        retests = itertools.count(1)

        def retest(other: Scenario, policies: Sequence[Trained]) -> Measurements:
            return replace(runner, progress=_part(progress, next(retests))).run(other, policies)

        measurements = runner.run(scenario, given, traces_in=folder.absolute() if folder and trace else None)
        with nullcontext() if folder is None else run_folder.publishing(folder) as draft:
            if draft is not None:
                run_folder.save_scenario(draft, scenario)
                for trained in measurements.trained:
                    run_folder.save_policy(draft, scenario, trained, policy)
            results = publish(scenario, measurements, draft, command, retest)
        for verdict in results.verdicts:
            runner.log.info("verdict", **{key: verdict[key] for key in ("agent", "verdict", "unsupervised_violations")})
    progress(BAR_STEPS, BAR_STEPS)
    return results


def _part(progress: Progress, number: int) -> Progress:
    """One bar for the study and the retests that may follow it. Each retest takes half of what is left."""
    start = 1 - LEFT_FOR_RETESTS / 2 ** (number - 1) if number else 0.0
    return part_of(progress, start, 1 - LEFT_FOR_RETESTS / 2**number)


def _command(scenario: Scenario, policy_file: Path | None) -> str:
    words = ["aisleguard", "evaluate", scenario.source]
    for key in ("seeds", "shifts"):
        if f"evaluation.{key}" not in scenario.unset:
            words += [f"--{key}", str(getattr(scenario.spec.evaluation, key))]
    return shlex.join([*words, "--policy", str(policy_file)] if policy_file else words)
