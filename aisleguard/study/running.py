"""Running a study: every agent, seed, demand and condition, leaving out what is finished already."""

import json
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aisleguard.runs.keys import CODE_VERSION, digest, is_own_agent, study_key
from aisleguard.runs.trace_files import trace_folder
from aisleguard.runs.work_store import Store, unpack
from aisleguard.simulation.evaluator import Evaluator, LongRunResult, ShiftResult
from aisleguard.simulation.shift import Simulator
from aisleguard.simulation.training import Trained
from aisleguard.study.runner.events import SILENT
from aisleguard.study.runner.long_runs import LongRuns
from aisleguard.study.runner.pools import Pool, open_pool
from aisleguard.study.runner.progress import Progress as Progress
from aisleguard.study.runner.progress import part_of
from aisleguard.study.runner.tasks import release_routes, worker_cache
from aisleguard.study.runner.work_queue import Plan, WorkQueue, plan_study
from reports.evidence import Evidence, most_long_runs
from reports.summary import Group, Record, violations
from scenarios.scenario import Scenario
from warehouse.arrays import Floats, Ints

SHIFTS_PART = 0.3  # of the progress bar, for training and shifts; long runs take the rest


@dataclass
class Measurements:
    """All that a study measured, in the scenario's order of agents, then by seed."""

    trained: list[Trained] = field(default_factory=list)
    shifts: list[Record] = field(default_factory=list)
    delays_s: dict[Group, list[Floats]] = field(default_factory=dict)  # an array for each shift
    heat: dict[Group, Ints] = field(default_factory=dict)  # summed over shifts
    long_runs: list[LongRunResult] = field(default_factory=list)  # by agent, then demand, then number
    dropped_failures: list[Record] = field(default_factory=list)  # shifts of this study at an earlier size

    @property
    def evidence(self) -> Evidence:
        training = [row for trained in self.trained for row in trained.rounds]
        return Evidence(self.shifts + self.dropped_failures, [run.record for run in self.long_runs], training)

    def add(self, result: ShiftResult) -> None:
        group = result.record["agent"], result.record["demand"], result.record["condition"]
        self.shifts.append(result.record)
        self.delays_s.setdefault(group, []).append(result.delays_s)
        self.heat[group] = self.heat.get(group, 0) + result.heat.astype(int)


# Evaluates policies that are trained already, on a scenario with their floor and their agents' names.
Retest = Callable[[Scenario, Sequence[Trained]], Measurements]


@dataclass
class Runner:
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
        queue = WorkQueue(scenario, plans, stage, traces_in, self.store)
        self.log.info("work planned", **queue.counts)
        try:
            queue.run(self.pool, part_of(self.progress, 0.0, shifts_part), self.log)
            measured = self._read_back(scenario, plans, traces_in)
            measured.dropped_failures = self._dropped_failures(scenario, stage, measured.shifts)
            long_runs = LongRuns(scenario, plans, stage, self.pool, self.store, self.log)
            measured.long_runs = long_runs.until_settled(measured.evidence, part_of(self.progress, shifts_part, 1.0))
        finally:
            release_routes()
        return measured

    def _dropped_failures(self, scenario: Scenario, stage: str, shifts: Sequence[Record]) -> list[Record]:
        """A study that grows may run fewer shifts a seed, or other windows of a log. What went wrong still counts."""
        key = digest(CODE_VERSION, study_key(scenario), stage, "failed shifts")
        limits_s = {demand.name: demand.max_delay_s for demand in scenario.spec.demand}
        failed = [
            {**shift, "trace": None}
            for shift in shifts
            if shift["condition"] == "deployed" and not is_own_agent(scenario, shift["agent"])
            if violations([shift]) or shift["worst_delay_s"] > limits_s[shift["demand"]]
        ]
        earlier = json.loads(self.store[key]) if key in self.store else []
        known = set(map(json.dumps, failed))
        dropped = [shift for shift in earlier if json.dumps(shift) not in known]
        self.store.update({key: json.dumps(failed + dropped).encode()})
        return dropped

    def _read_back(self, scenario: Scenario, plans: Sequence[Plan], traces_in: Path | None) -> Measurements:
        """New work is read like old, so the outcome cannot depend on who did what, or when."""
        measured = Measurements()
        for plan in plans:
            measured.trained.append(Trained(**unpack(self.store[plan.training.key])))
            for key, which in plan.shifts.items():
                result = ShiftResult(**unpack(self.store[key]))
                result.record["trace"] = traces_in and trace_folder(scenario, which)
                measured.add(result)
        return measured


def run_study(
    scenario: Scenario, jobs: int | None, traces_in: Path | None, progress: Progress, policies: Sequence[Trained] = ()
) -> Measurements:
    """A study on this machine, of which nothing is kept."""
    with closing(open_pool(jobs)) as pool, closing(Store()) as store:
        return Runner(pool, store, progress).run(scenario, policies, traces_in=traces_in)


def simulator_for(scenario: Scenario) -> Simulator:
    """The one simulator that this process keeps. Its planned routes serve the next call for the same scenario."""
    return worker_cache.simulator(scenario)


def evaluator_for(scenario: Scenario, trained: Trained) -> Evaluator:
    """On that simulator. Let go of the last evaluator and its shifts first, and its routes are freed for this one."""
    worker_cache.drop_agent()
    return Evaluator(scenario, simulator_for(scenario), trained)
