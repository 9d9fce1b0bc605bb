"""Running a trained policy for one shift or one long run of a study."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from aisleguard.simulation.agents import make_agent
from aisleguard.simulation.long_run import draw_day, run_day
from aisleguard.simulation.measure import figures, order_delays
from aisleguard.simulation.shift import Shift, Simulator, TraceSink
from aisleguard.simulation.training import Trained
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
        self._scenario = scenario
        self._simulator = simulator
        self._agent = make_agent(scenario, trained.agent, trained.weights)

    def simulate(self, which: ShiftId, trace: TraceSink | None = None, stage: str = "evaluation") -> Shift:
        """Run a shift to its end. Another `stage` gives fresh starts, orders and faults."""
        evaluation = self._scenario.spec.evaluation
        self._agent.settings.epsilon = evaluation.epsilon if which.condition == "exploring" else 0.0
        shift = Shift(
            self._simulator,
            self._agent,
            self._scenario.demands[which.demand],
            ShiftKey(evaluation.seed, stage, which.demand, which.seed, which.shift),
            supervised=which.condition == "deployed",
            window=window_number(self._scenario, which),
            trace=trace,
        )
        shift.run()
        return shift

    def measure(self, which: ShiftId, shift: Shift, trace_folder: str | None = None) -> ShiftResult:
        deadline_s = self._scenario.demand_spec(which.demand).deadline_s
        record = {**which._asdict(), **figures(shift, deadline_s), "trace": trace_folder}
        return ShiftResult(record, order_delays(shift), shift.recorder.heat)

    def long_run(
        self, which: ShiftId, trace: TraceSink | None = None, stage: str = "evaluation"
    ) -> tuple[Shift, LongRunResult]:
        """Make a long run, and return it with its figures."""
        scenario = self._scenario
        self._agent.settings.epsilon = 0.0
        # By the run's number alone, so that more seeds or a new name for the demand bring no new luck.
        key = ShiftKey(scenario.spec.evaluation.seed, f"{stage}, {NONSTOP}", "", 0, which.shift)
        day = draw_day(scenario, which.demand, key.generator("orders"))
        site = scenario.long_site
        shift = Shift(self._simulator, self._agent, day.orders, key, supervised=True, trace=trace, site=site)
        record, timeline = run_day(scenario, which.demand, shift, day)
        name = {"agent": which.agent, "seed": which.seed, "run": which.shift, "demand": which.demand}
        return shift, LongRunResult({**name, **record}, timeline)


def window_number(scenario: Scenario, which: ShiftId) -> int:
    """Which of an order log's shuffled windows this shift replays."""
    return which.seed * max(map(scenario.shifts_in, scenario.spec.evaluation.conditions)) + which.shift
