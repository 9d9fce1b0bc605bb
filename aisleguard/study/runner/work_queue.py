"""What a study still needs, and handing that to a pool until the store has it all."""

import hashlib
import itertools
import math
from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aisleguard.runs.faults import StoppedError, WorkerDiedError
from aisleguard.runs.keys import CODE_VERSION, digest, is_own_agent, study_key
from aisleguard.runs.trace_files import has_trace, trace_folder, unpack_trace
from aisleguard.runs.work_store import Store, pack
from aisleguard.simulation.agents import make_agent, training_rounds
from aisleguard.simulation.evaluator import ShiftId, shifts_of, window_number
from aisleguard.simulation.training import Trained
from aisleguard.study.runner.pools import Pool
from aisleguard.study.runner.progress import Progress
from aisleguard.study.runner.tasks import Done, Shifts, Task, Training
from policies.fleet.catalogue import LEARNERS
from scenarios.scenario import Scenario
from warehouse.demand import Replay

MOST_SHIFTS_IN_A_TASK = 256
MOST_DEATHS = 3  # on one task, which is then taken to be their cause


@dataclass(frozen=True)
class PolicyWork:
    """The keys of one policy and its shifts."""

    training: Training
    shifts: dict[str, ShiftId]
    is_given: bool  # trained elsewhere


def plan_study(scenario: Scenario, policies: Sequence[Trained], stage: str, store: Store) -> list[PolicyWork]:
    """Policies that are given go into the store, as if this study had trained them."""
    study = digest(CODE_VERSION, study_key(scenario))
    if policies:
        trainings = [_store_given(policy, store) for policy in policies]
    else:
        pairs = itertools.product(scenario.recipes, range(scenario.spec.evaluation.seeds))
        trainings = [Training(digest(study, agent, seed), agent, seed) for agent, seed in pairs]

    def shift_key(training: Training, which: ShiftId) -> str:
        demand = scenario.demands[which.demand]
        has_own_window = isinstance(demand, Replay) and not demand.busiest and len(demand.window_sizes) > 1
        return digest(study, training.key, stage, which, window_number(scenario, which) if has_own_window else None)

    plans = []
    for training in trainings:
        shifts = {shift_key(training, which): which for which in shifts_of(scenario, training.agent, training.seed)}
        plans.append(PolicyWork(training, shifts, is_given=bool(policies)))
    return plans


def _store_given(policy: Trained, store: Store) -> Training:
    key = digest(policy.agent, policy.seed, policy.rounds, hashlib.sha256(policy.weights.tobytes()).hexdigest())
    if key not in store:
        store.update({key: pack(vars(policy))})
    return Training(key, policy.agent, policy.seed)


def plan_long_runs(
    scenario: Scenario, trained: Sequence[PolicyWork], runs: Sequence[ShiftId], stage: str
) -> list[PolicyWork]:
    """For policies that are in the store."""
    study = digest(CODE_VERSION, study_key(scenario))
    plans = []
    for training in (plan.training for plan in trained):
        its_runs = [which for which in runs if (which.agent, which.seed) == (training.agent, training.seed)]
        by_key = {digest(study, training.key, stage, which): which for which in its_runs}
        plans.append(PolicyWork(training, by_key, is_given=True))
    return plans


def _effort(scenario: Scenario, agent: str) -> int:
    """Of one training, in shifts."""
    if is_own_agent(scenario, agent):  # only its object can say whether it learns
        learns = training_rounds(make_agent(scenario, agent), 1) is not None
    else:
        learns = scenario.recipes[agent].algorithm in LEARNERS
    site = scenario.site
    return (scenario.spec.training.steps or 0) // (site.fleet.robots * site.last_tick) if learns else 0


class WorkQueue:
    """The tasks that the store lacks. A policy's shifts join the queue when its training is done."""

    def __init__(
        self, scenario: Scenario, plans: Sequence[PolicyWork], stage: str, traces_in: Path | None, store: Store
    ) -> None:
        self._scenario = scenario
        self._traces_in = traces_in
        self._store = store
        self._queue: deque[Task] = deque()
        self._after_training: dict[str, Shifts] = {}
        self._deaths: Counter[str] = Counter()
        self._total = self._done = 0
        self.counts = Counter(trainings_to_run=0, trainings_reused=0, shifts_to_run=0, shifts_reused=0)
        self._efforts = {name: _effort(scenario, name) for name in {p.training.agent for p in plans if not p.is_given}}
        for plan in plans:
            missing = {key: which for key, which in plan.shifts.items() if not self._is_finished(key, which)}
            shifts = Shifts(plan.training.key, missing, stage, traces_in)
            is_trained = plan.is_given or self._is_stored(plan.training.key, plan.training.agent)
            if not is_trained:
                self._queue.append(plan.training)
                self._after_training[plan.training.key] = shifts
            elif missing:
                self._queue.append(shifts)
            self.counts["trainings_reused" if is_trained else "trainings_to_run"] += 1
            self.counts.update(shifts_to_run=len(missing), shifts_reused=len(plan.shifts) - len(missing))
            effort = self._efforts.get(plan.training.agent, 0)
            self._total += effort + len(plan.shifts)
            self._done += (effort if is_trained else 0) + len(plan.shifts) - len(missing)

    def _is_stored(self, key: str, agent: str) -> bool:
        # A user's agent may read any code or data, so nothing shows that its stored work is still true.
        return key in self._store and not is_own_agent(self._scenario, agent)

    def _is_finished(self, key: str, which: ShiftId) -> bool:
        if not self._is_stored(key, which.agent):
            return False
        return self._traces_in is None or has_trace(self._traces_in / trace_folder(self._scenario, which), key)

    def run(self, pool: Pool, progress: Progress, log: Any) -> None:
        if self._queue:
            pool.begin(self._scenario, self.counts["trainings_to_run"] + self.counts["shifts_to_run"])
        progress(self._done, self._total)
        running = 0
        while self._queue or running:
            while self._queue and pool.room() > 0:
                pool.submit(self._next_task(pool.room()))
                running += 1
            task, outcome = pool.collect()
            running -= 1
            if isinstance(outcome, WorkerDiedError):
                log.warning("worker died", cause=str(outcome))
                self._try_again(task, outcome)
            else:
                self._keep(task, outcome, log)
                progress(self._done, self._total)

    def _next_task(self, room: int) -> Task:
        task = self._queue.popleft()
        if isinstance(task, Training):
            return task
        shifts = list(task.shifts.items())
        spare_workers = max(1, room - len(self._queue))
        share = min(math.ceil(len(shifts) / spare_workers), MOST_SHIFTS_IN_A_TASK)
        if shifts[share:]:
            self._queue.appendleft(replace(task, shifts=dict(shifts[share:])))
        return replace(task, shifts=dict(shifts[:share]), policy=self._store[task.policy_key])

    def _try_again(self, task: Task, death: WorkerDiedError) -> None:
        key = task.key if isinstance(task, Training) else next(iter(task.shifts))
        self._deaths[key] += 1
        if self._deaths[key] == MOST_DEATHS:
            raise StoppedError(f"{death}, {MOST_DEATHS} times on one task. If memory ran out, use fewer jobs")
        self._queue.appendleft(task)

    def _keep(self, task: Task, done: Done, log: Any) -> None:
        self._store.update(done.work)
        if isinstance(task, Training):
            self._done += self._efforts[task.agent]
            log.info("trained", agent=task.agent, seed=task.seed)
            rest = self._after_training.pop(task.key)
        else:
            for key, trace in done.traces.items():
                assert self._traces_in
                unpack_trace(trace, self._traces_in / trace_folder(self._scenario, task.shifts[key]), key)
            self._done += len(done.work)
            first = next(iter(task.shifts.values()))
            log.info("shifts finished", agent=first.agent, seed=first.seed, count=len(done.work))
            rest = replace(task, shifts={key: which for key, which in task.shifts.items() if key not in done.work})
        if rest.shifts:
            self._queue.appendleft(replace(rest, policy=b""))
