"""Making long runs a batch at a time, for each agent until its verdict is settled."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aisleguard.runs.keys import CODE_VERSION, digest, study_key
from aisleguard.runs.work_store import Store, unpack
from aisleguard.simulation.evaluator import NONSTOP, LongRunResult, ShiftId
from aisleguard.study.runner.pools import Pool
from aisleguard.study.runner.progress import Progress
from aisleguard.study.runner.work_queue import PolicyWork, WorkQueue, plan_long_runs
from reports.evidence import Evidence, least_shifts
from reports.looks import long_runs_wanted
from reports.summary import grouped
from reports.verdict import has_failed
from scenarios.scenario import Scenario


@dataclass
class LongRuns:
    """The long runs of policies that are trained already."""

    scenario: Scenario
    trained: Sequence[PolicyWork]
    stage: str
    pool: Pool
    store: Store
    log: Any

    def __post_init__(self) -> None:
        self._resolved = self.scenario.resolved()
        self._trainings = grouped((plan.training for plan in self.trained), lambda training: training.agent)
        self._made: dict[ShiftId, LongRunResult] = {}
        self._share_done = 0.0

    def until_settled(self, so_far: Evidence, progress: Progress) -> list[LongRunResult]:
        """`so_far` holds the study's shifts and trainings."""
        while batch := [which for agent in self._trainings for which in self._next_batch(agent, so_far)]:
            self._make(batch, progress)
        for agent in self._trainings:
            self._keep_any_failure(agent, progress)
        agents = list(self._trainings)
        demands = self.scenario.gated_demands
        order = sorted(self._made, key=lambda run: (agents.index(run.agent), demands.index(run.demand), run.shift))
        return [self._made[which] for which in order]

    def _next_batch(self, agent: str, so_far: Evidence) -> list[ShiftId]:
        """The agent's trained policies take turns."""
        seeds = [training.seed for training in self._trainings[agent]]
        wanted = long_runs_wanted(self._resolved, self._with_long_runs(so_far).of(agent))
        runs = (
            ShiftId(agent, seeds[number % len(seeds)], number, demand, NONSTOP)
            for demand, count in wanted.items()
            for number in range(count)
        )
        return [which for which in runs if which not in self._made]

    def _with_long_runs(self, evidence: Evidence) -> Evidence:
        return evidence._replace(long_runs=[run.record for run in self._made.values()])

    def _make(self, batch: Sequence[ShiftId], progress: Progress) -> None:
        plans = plan_long_runs(self.scenario, self.trained, batch, self.stage)
        work_queue = WorkQueue(self.scenario, plans, self.stage, None, self.store)
        self.log.info("long runs planned", count=len(batch), to_run=work_queue.counts["shifts_to_run"])
        usual = len(self._trainings) * len(self.scenario.gated_demands) * least_shifts(self._resolved["gates"])
        expected = max(min(usual, 10**6), len(self._made) + len(batch))  # `usual` is infinite if a gate allows nothing

        def tell(done: int, total: int) -> None:
            self._share_done = max(self._share_done, (len(self._made) + done) / expected)
            progress(round(self._share_done * expected), round(expected))

        work_queue.run(self.pool, tell, self.log)
        for plan in plans:
            self._made |= {which: LongRunResult(**unpack(self.store[key])) for key, which in plan.shifts.items()}

    def _keep_any_failure(self, agent: str, progress: Progress) -> None:
        """More seeds give the runs to other policies. That must not lose the runs in which the agent failed."""
        key = digest(CODE_VERSION, study_key(self.scenario), self.stage, agent, "failed long runs")
        its_runs = [which for which in self._made if which.agent == agent]
        if has_failed(self._resolved, self._with_long_runs(Evidence([], [], [])).of(agent)):
            self.store.update({key: json.dumps(its_runs).encode()})
        elif key in self.store:
            for which in its_runs:
                del self._made[which]
            self._make([ShiftId(*which) for which in json.loads(self.store[key])], progress)
