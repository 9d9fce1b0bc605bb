"""Simulating a stored shift or long run again."""

from aisleguard.evaluation import NONSTOP, Evaluator, ShiftId
from aisleguard.shift import Shift, TraceSink
from aisleguard.simulation import long_run
from reports.summary import Record
from scenarios.scenario import Scenario


def shift_id(record: Record) -> ShiftId:
    if "run" in record:
        return ShiftId(record["agent"], record["seed"], record["run"], record["demand"], NONSTOP)
    return ShiftId(*(record[field] for field in ShiftId._fields))


def worst_moment_s(long_run_record: Record) -> float:
    violation_s = long_run_record["first_violation_s"]
    return float(long_run_record["worst_delay_at_s"] if violation_s is None else violation_s)


class Rerun:
    """Of a long run in several stretches, it shows the one that holds the moment `at_s`."""

    def __init__(self, scenario: Scenario, evaluator: Evaluator, record: Record, at_s: float) -> None:
        self._evaluator = evaluator
        self._record = record
        self._which = shift_id(record)
        is_long = self._which.condition == NONSTOP
        self._stretches = list(evaluator.stretches(self._which)) if is_long else []
        self.site = scenario.long_site if is_long else scenario.site
        starts_s = [stretch.start_s for stretch in self._stretches] or [0.0]
        self.start_s = max((start_s for start_s in starts_s if start_s <= at_s), default=starts_s[0])
        self.differing: list[str] = []  # after `simulate`, the figures that did not come out as stored

    def simulate(self, trace: TraceSink) -> Shift:
        if self._stretches:
            shift, again = self._simulate_long_run(trace)
        else:
            shift = self._evaluator.simulate(self._which, trace)
            again = self._evaluator.measure(self._which, shift).record
        self.differing = [
            key for key, value in again.items() if key != "trace" and self._record.get(key, value) != value
        ]
        return shift

    def _simulate_long_run(self, trace: TraceSink) -> tuple[Shift, Record]:
        parts = []
        for stretch in self._stretches:
            is_shown = stretch.start_s == self.start_s
            shift, measured = self._evaluator.simulate_stretch(self._which, stretch, trace=trace if is_shown else None)
            parts.append(measured)
            if is_shown:
                shown = shift
        return shown, long_run.joined(parts).record
