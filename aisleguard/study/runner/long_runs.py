"""Making long runs a batch at a time, for each agent until its verdict is settled."""

import json
from collections.abc import Sequence
from typing import Any

from aisleguard.runs.keys import CODE_VERSION, digest, study_key
from aisleguard.runs.work_store import Store, unpack
from aisleguard.simulation.evaluator import NONSTOP, LongRunResult, ShiftId
from aisleguard.study.runner.pools import Pool
from aisleguard.study.runner.progress import Progress
from aisleguard.study.runner.work_queue import Plan, WorkQueue, plan_long_runs
from reports.evidence import Evidence, least_shifts
from reports.looks import long_runs_wanted
from reports.verdict import has_failed
from scenarios.scenario import Scenario


class LongRuns:
    def __init__(
        self, scenario: Scenario, trained: Sequence[Plan], stage: str, pool: Pool, store: Store, log: Any
    ) -> None:
        self._scenario = scenario
        self._resolved = scenario.resolved()
        self._trained = trained
        self._stage = stage
        self._pool = pool
        self._store = store
        self._log = log
        self._seeds: dict[str, list[int]] = {}  # by agent
        for plan in trained:
            self._seeds.setdefault(plan.training.agent, []).append(plan.training.seed)
        self._made: dict[ShiftId, LongRunResult] = {}
        self._share_done = 0.0

    def until_settled(self, so_far: Evidence, progress: Progress) -> list[LongRunResult]:
        """`so_far` holds the study's shifts and trainings."""
        while batch := [which for agent in self._seeds for which in self._next_batch(agent, so_far)]:
            self._make(batch, progress)
        for agent in self._seeds:
            self._keep_any_failure(agent, progress)
        agents, demands = list(self._seeds), self._scenario.gated_demands
        order = sorted(self._made, key=lambda run: (agents.index(run.agent), demands.index(run.demand), run.shift))
        return [self._made[which] for which in order]

    def _next_batch(self, agent: str, so_far: Evidence) -> list[ShiftId]:
        """The agent's trained policies take turns."""
        seeds = self._seeds[agent]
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
        plans = plan_long_runs(self._scenario, self._trained, batch, self._stage)
        queue = WorkQueue(self._scenario, plans, self._stage, None, self._store)
        self._log.info("long runs planned", count=len(batch), to_run=queue.counts["shifts_to_run"])
        usual = len(self._seeds) * len(self._scenario.gated_demands) * least_shifts(self._resolved["gates"])
        expected = max(min(usual, 10**6), len(self._made) + len(batch))

        def tell(done: int, total: int) -> None:
            self._share_done = max(self._share_done, (len(self._made) + done) / expected)
            progress(round(self._share_done * expected), round(expected))

        queue.run(self._pool, tell, self._log)
        for plan in plans:
            self._made |= {which: LongRunResult(**unpack(self._store[key])) for key, which in plan.shifts.items()}

    def _keep_any_failure(self, agent: str, progress: Progress) -> None:
        """More seeds deal the runs to other policies. That must not lose the runs in which the agent failed."""
        key = digest(CODE_VERSION, study_key(self._scenario), self._stage, agent, "failed long runs")
        its_runs = [which for which in self._made if which.agent == agent]
        if has_failed(self._resolved, self._with_long_runs(Evidence([], [], [])).of(agent)):
            self._store.update({key: json.dumps(its_runs).encode()})
        elif key in self._store:
            for which in its_runs:
                del self._made[which]
            self._make([ShiftId(*which) for which in json.loads(self._store[key])], progress)
