"""Running a trained policy for one shift of a study."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from aisleguard.agents import make_agent
from aisleguard.measure import figures, order_delays
from aisleguard.shift import Shift, Simulator, TraceSink
from aisleguard.training import Trained
from scenarios.scenario import Scenario
from warehouse.arrays import Floats, Ints
from warehouse.streams import ShiftKey


class ShiftId(NamedTuple):
    agent: str
    seed: int
    shift: int
    demand: str
    condition: str


@dataclass(frozen=True, eq=False)
class ShiftResult:
    record: dict[str, Any]
    delays_s: Floats  # of every order
    heat: Ints  # [cell, layer] see recorder.HEAT_LAYERS


def shifts_of(scenario: Scenario, agent: str, seed: int) -> Iterator[ShiftId]:
    for demand in scenario.demands:
        for condition in scenario.spec.evaluation.conditions:
            for shift in range(scenario.shifts_in(condition)):
                yield ShiftId(agent, seed, shift, demand, condition)


class Evaluator:
    """One trained policy, frozen, on a scenario with the floor that it was trained on."""

    def __init__(self, scenario: Scenario, simulator: Simulator, trained: Trained) -> None:
        self._scenario, self._simulator = scenario, simulator
        self._agent = make_agent(scenario, trained.agent, trained.weights)

    def simulate(self, which: ShiftId, trace: TraceSink | None = None, stage: str = "evaluation") -> Shift:
        """Run a shift to its end. Another `stage` gives fresh starts, orders and faults."""
        scenario, evaluation = self._scenario, self._scenario.spec.evaluation
        self._agent.settings.epsilon = evaluation.epsilon if which.condition == "exploring" else 0.0
        shift = Shift(
            self._simulator,
            self._agent,
            scenario.demands[which.demand],
            ShiftKey(evaluation.seed, stage, which.demand, which.seed, which.shift),
            supervised=which.condition == "deployed",
            deal=window_deal(scenario, which),
            trace=trace,
        )
        shift.run()
        return shift

    def measure(self, which: ShiftId, shift: Shift, trace_folder: str | None = None) -> ShiftResult:
        deadline_s = self._scenario.demand_spec(which.demand).deadline_s
        record = {**which._asdict(), **figures(shift, deadline_s), "trace": trace_folder}
        return ShiftResult(record, order_delays(shift), shift.recorder.heat)


def window_deal(scenario: Scenario, which: ShiftId) -> int:
    """Which of an order log's shuffled windows this shift replays."""
    return which.seed * max(map(scenario.shifts_in, scenario.spec.evaluation.conditions)) + which.shift
