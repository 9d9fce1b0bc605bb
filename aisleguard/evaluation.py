"""Running a trained policy for one shift or one long run of a study."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from aisleguard.agents import make_agent
from aisleguard.measure import figures, order_delays
from aisleguard.shift import Shift, Simulator, TraceSink
from aisleguard.simulation import long_run
from aisleguard.simulation.long_run import Measured, Stretch
from aisleguard.training import Trained
from scenarios.scenario import Scenario
from warehouse.arrays import Floats, Ints
from warehouse.streams import ShiftKey

NONSTOP = "nonstop"  # the condition of a long run: as deployed, but for longer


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


@dataclass(frozen=True, eq=False)
class LongRunResult:
    record: dict[str, Any]
    timeline: Floats  # see simulation.timeline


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

    def long_run(self, which: ShiftId, stage: str = "evaluation") -> LongRunResult:
        parts = [self.simulate_stretch(which, stretch, stage)[1] for stretch in self.stretches(which, stage)]
        record, timeline = long_run.joined(parts)
        name = {"agent": which.agent, "seed": which.seed, "run": which.shift, "demand": which.demand}
        return LongRunResult({**name, **record}, timeline)

    def stretches(self, which: ShiftId, stage: str = "evaluation") -> Iterator[Stretch]:
        return long_run.stretches(self._scenario, which.demand, self._long_key(which, stage).generator("orders"))

    def simulate_stretch(
        self, which: ShiftId, stretch: Stretch, stage: str = "evaluation", trace: TraceSink | None = None
    ) -> tuple[Shift, Measured]:
        self._agent.settings.epsilon = 0.0
        key = self._long_key(which, stage)._replace(seed=round(stretch.start_s))
        site = self._scenario.long_site
        shift = Shift(self._simulator, self._agent, stretch.orders, key, supervised=True, trace=trace, site=site)
        return shift, long_run.run_stretch(self._scenario, which.demand, shift, stretch)

    def _long_key(self, which: ShiftId, stage: str) -> ShiftKey:
        """By the run's number alone, so that more seeds or a new name for the demand bring no new luck."""
        return ShiftKey(self._scenario.spec.evaluation.seed, f"{stage}, {NONSTOP}", "", 0, which.shift)


def window_deal(scenario: Scenario, which: ShiftId) -> int:
    """Which of an order log's shuffled windows this shift replays."""
    return which.seed * max(map(scenario.shifts_in, scenario.spec.evaluation.conditions)) + which.shift
