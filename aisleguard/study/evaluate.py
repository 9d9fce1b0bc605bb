"""The main job, from a scenario to its results."""

import itertools
import shlex
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

from aisleguard.own_agents.adapter import check_own_agents
from aisleguard.runs import run_folder
from aisleguard.runs.faults import disk_faults_stop
from aisleguard.runs.keys import CODE_VERSION
from aisleguard.runs.stored_policy import StoredPolicy
from aisleguard.runs.work_store import Store
from aisleguard.simulation.training import Trained
from aisleguard.study.publish import publish
from aisleguard.study.runner.events import event_log
from aisleguard.study.runner.pools import open_pool
from aisleguard.study.runner.progress import STEPS, part_of
from aisleguard.study.runner.tasks import release_routes
from aisleguard.study.running import Measurements, Progress, Runner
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
    loaded, folder = load(scenario, study_size(seeds, shifts)), None if out is None else Path(out)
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
) -> Results:
    if trace and folder is None:
        raise InputError("traces need a folder to go in: give out", "trace")
    command, policy, given = _command(scenario, policy_file), None, []
    if policy_file is not None:
        policy = StoredPolicy.load(policy_file)
        scenario, trained = policy.on_trial(scenario)
        given = [trained]
    check_own_agents(scenario)
    with open_runner(scenario, folder, policy, jobs, cluster, _part(progress, 0)) as runner:
        retests = itertools.count(1)

        def retest(other: Scenario, policies: Sequence[Trained]) -> Measurements:
            return replace(runner, progress=_part(progress, next(retests))).run(other, policies)

        measured = runner.run(scenario, given, traces_in=folder.absolute() if folder and trace else None)
        with nullcontext() if folder is None else run_folder.publishing(folder) as draft:
            if draft is not None:
                run_folder.save_scenario(draft, scenario)
                for trained in measured.trained:
                    run_folder.save_policy(draft, scenario, trained, policy)
            results = publish(scenario, measured, draft, command, retest)
        for verdict in results.verdicts:
            shown = {key: verdict[key] for key in ("agent", "verdict", "unsupervised_violations")}
            runner.log.info("verdict", **shown)
    progress(STEPS, STEPS)
    return results


@contextmanager
def open_runner(
    scenario: Scenario,
    folder: Path | None,
    policy: StoredPolicy | None,
    jobs: int | None,
    cluster: str | None,
    progress: Progress,
) -> Iterator[Runner]:
    """A runner that keeps its work and its events in the folder, if there is one."""
    with disk_faults_stop(), ExitStack() as stack:
        stack.callback(release_routes)  # the report's replays plan some too
        pool = stack.enter_context(closing(open_pool(jobs, cluster)))
        if folder is None:
            yield Runner(pool, stack.enter_context(closing(Store())), progress)
            return
        store = stack.enter_context(run_folder.claim(folder, scenario, policy))
        log = stack.enter_context(event_log(folder / "events.jsonl"))
        log.info("study started", scenario=scenario.spec.name, fingerprint=scenario.fingerprint, code=CODE_VERSION)
        yield Runner(pool, store, progress, log)
        log.info("study finished")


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
