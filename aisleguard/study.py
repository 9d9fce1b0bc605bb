"""Running a study: every agent, seed, demand and condition, on all cores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import joblib

from aisleguard.evaluation import Evaluator, ShiftResult, shifts_of
from aisleguard.shift import Simulator
from aisleguard.trace_files import simulate_traced, trace_folder
from aisleguard.training import Trained, train
from aisleguard.warm_up import compile_kernels
from reports.summary import Group, Record
from scenarios.scenario import Scenario
from warehouse.arrays import Floats, Ints

Progress = Callable[[int, int], None]  # work done, and work in all


@dataclass
class Outcome:
    """All that a study measured, in the scenario's order of agents, then by seed."""

    trained: list[Trained] = field(default_factory=list)
    shifts: list[Record] = field(default_factory=list)
    delays_s: dict[Group, list[Floats]] = field(default_factory=dict)  # an array for each shift
    heat: dict[Group, Ints] = field(default_factory=dict)  # summed over shifts

    def add(self, result: ShiftResult) -> None:
        group = result.record["agent"], result.record["demand"], result.record["condition"]
        self.shifts.append(result.record)
        self.delays_s.setdefault(group, []).append(result.delays_s)
        self.heat[group] = self.heat.get(group, 0) + result.heat.astype(int)


# Evaluates policies that are trained already, on a scenario with their floor and their agents' names.
Retest = Callable[[Scenario, Sequence[Trained]], Outcome]


def run_study(
    scenario: Scenario, jobs: int | None, traces_in: Path | None, progress: Progress, policies: Sequence[Trained] = ()
) -> Outcome:
    """Train and evaluate every agent on every seed or, given policies, evaluate just those."""
    seeds = range(scenario.spec.evaluation.seeds)
    tasks: list[tuple[str, int, Trained | None]] = [(policy.agent, policy.seed, policy) for policy in policies]
    tasks = tasks or [(agent, seed, None) for agent in scenario.recipes for seed in seeds]
    compile_kernels()
    progress(0, len(tasks))
    parallel = joblib.Parallel(min(jobs or joblib.cpu_count(), len(tasks)), return_as="generator", max_nbytes=None)
    outcome = Outcome()
    for trained, results in parallel(joblib.delayed(_train_and_evaluate)(scenario, *task, traces_in) for task in tasks):
        outcome.trained.append(trained)
        for result in results:
            outcome.add(result)
        progress(len(outcome.trained), len(tasks))
    return outcome


@lru_cache(maxsize=1)
def simulator_for(scenario: Scenario) -> Simulator:
    """Planned routes are worth keeping from one task to the next."""
    return Simulator(scenario.site)


def _train_and_evaluate(
    scenario: Scenario, agent: str, seed: int, trained: Trained | None, traces_in: Path | None
) -> tuple[Trained, list[ShiftResult]]:
    simulator = simulator_for(scenario)
    trained = trained or train(scenario, simulator, agent, seed)
    evaluator, results = Evaluator(scenario, simulator, trained), []
    for which in shifts_of(scenario, agent, seed):
        if traces_in is None:
            results.append(evaluator.measure(which, evaluator.simulate(which)))
        else:
            folder = trace_folder(scenario, which)
            shift = simulate_traced(evaluator, which, simulator.site.floor, traces_in / folder)
            results.append(evaluator.measure(which, shift, folder))
    return trained, results
