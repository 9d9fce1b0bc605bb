"""Running a study: every agent, seed, demand and condition, leaving out what is finished already."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aisleguard.runs import run_folder
from aisleguard.runs.faults import disk_faults_stop
from aisleguard.runs.keys import CODE_VERSION, digest, is_own_agent, study_key
from aisleguard.runs.stored_policy import StoredPolicy
from aisleguard.runs.trace_files import trace_folder
from aisleguard.runs.work_store import Store, unpack
from aisleguard.simulation.evaluator import ShiftResult
from aisleguard.simulation.training import Trained
from aisleguard.study.measurements import Measurements
from aisleguard.study.runner.events import SILENT, event_log
from aisleguard.study.runner.long_runs import LongRuns
from aisleguard.study.runner.pools import Pool, open_pool
from aisleguard.study.runner.progress import Progress, part_of
from aisleguard.study.runner.tasks import release_routes
from aisleguard.study.runner.work_queue import PolicyWork, WorkQueue, plan_study
from reports.evidence import most_long_runs
from reports.summary import Record, violations
from scenarios.scenario import Scenario

SHIFTS_PART = 0.3  # of the progress bar, for training and shifts; long runs take the rest


@dataclass
class Runner:
    """Does a study's work in a pool, and keeps it in a store."""

    pool: Pool
    store: Store
    progress: Progress
    log: Any = SILENT

    def run(
        self,
        scenario: Scenario,
        policies: Sequence[Trained] = (),
        *,
        traces_in: Path | None = None,
        stage: str = "evaluation",
    ) -> Measurements:
        """Train and evaluate every agent on every seed or, given policies, evaluate just those."""
        plans = plan_study(scenario, policies, stage, self.store)
        shifts_part = SHIFTS_PART if most_long_runs(scenario.resolved()) else 1.0
        work_queue = WorkQueue(scenario, plans, stage, traces_in, self.store)
        self.log.info("work planned", **work_queue.counts)
        try:
            work_queue.run(self.pool, part_of(self.progress, 0.0, shifts_part), self.log)
            measurements = self._read_back(scenario, plans, traces_in)
            measurements.dropped_failures = self._dropped_failures(scenario, stage, measurements.shifts)
            long_runs = LongRuns(scenario, plans, stage, self.pool, self.store, self.log)
            rest_of_bar = part_of(self.progress, shifts_part, 1.0)
            measurements.long_runs = long_runs.until_settled(measurements.evidence, rest_of_bar)
        finally:
            release_routes()
        return measurements

    def _dropped_failures(self, scenario: Scenario, stage: str, shifts: Sequence[Record]) -> list[Record]:
        """A study that grows may run fewer shifts a seed, or other windows of a log. What went wrong still counts."""
        key = digest(CODE_VERSION, study_key(scenario), stage, "failed shifts")
        limits_s = {demand.name: demand.max_delay_s for demand in scenario.spec.demand}
        deployed = (s for s in shifts if s["condition"] == "deployed" and not is_own_agent(scenario, s["agent"]))
        failed = [
            s | {"trace": None} for s in deployed if violations([s]) or s["worst_delay_s"] > limits_s[s["demand"]]
        ]
        earlier = json.loads(self.store[key]) if key in self.store else []
        known = set(map(json.dumps, failed))
        dropped = [shift for shift in earlier if json.dumps(shift) not in known]
        self.store.update({key: json.dumps(failed + dropped).encode()})
        return dropped

    def _read_back(self, scenario: Scenario, plans: Sequence[PolicyWork], traces_in: Path | None) -> Measurements:
        """New work is read like old, so the outcome cannot depend on who did what, or when."""
        measurements = Measurements()
        for plan in plans:
            measurements.trained.append(Trained(**unpack(self.store[plan.training.key])))
            for key, which in plan.shifts.items():
                result = ShiftResult(**unpack(self.store[key]))
                result.record["trace"] = traces_in and trace_folder(scenario, which)
                measurements.add(result)
        return measurements


@contextmanager
def open_runner(
    scenario: Scenario,
    folder: Path | None = None,
    policy: StoredPolicy | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress = lambda done, total: None,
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
