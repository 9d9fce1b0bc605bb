"""All that a study measured, before anything is judged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from aisleguard.simulation.evaluator import LongRunResult, ShiftResult
from aisleguard.simulation.training import Trained
from reports.evidence import Evidence
from reports.summary import Group, Record, group_of
from scenarios.scenario import Scenario
from warehouse.arrays import Floats, Ints


@dataclass
class Measurements:
    """In the scenario's order of agents, then by seed."""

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
        group = group_of(result.record)
        self.shifts.append(result.record)
        self.delays_s.setdefault(group, []).append(result.delays_s)
        self.heat[group] = self.heat.get(group, 0) + result.heat.astype(int)


# Evaluates policies that are trained already, on a scenario with their floor and their agents' names.
Retest = Callable[[Scenario, Sequence[Trained]], Measurements]
