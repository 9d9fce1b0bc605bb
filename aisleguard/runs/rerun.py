"""Simulating a stored shift or long run again."""

from aisleguard.simulation.evaluator import NONSTOP, Evaluator, ShiftId
from aisleguard.simulation.shift import Shift, TraceSink
from reports.summary import Record
from scenarios.scenario import Scenario
from warehouse.site import Site


def shift_id(record: Record) -> ShiftId:
    """Of a shift's record or a long run's."""
    if "run" in record:
        return ShiftId(record["agent"], record["seed"], record["run"], record["demand"], NONSTOP)
    return ShiftId(*(record[field] for field in ShiftId._fields))


def worst_moment_s(long_run_record: Record) -> float:
    violation_s = long_run_record["first_violation_s"]
    return float(long_run_record["worst_delay_at_s"] if violation_s is None else violation_s)


def site_of(scenario: Scenario, record: Record) -> Site:
    return scenario.long_site if "run" in record else scenario.site


def rerun(evaluator: Evaluator, record: Record, trace: TraceSink) -> tuple[Shift, list[str]]:
    """The finished shift, and the figures that did not come out as stored."""
    which = shift_id(record)
    if which.condition == NONSTOP:
        shift, result = evaluator.long_run(which, trace)
        again = result.record
    else:
        shift = evaluator.simulate(which, trace)
        again = evaluator.measure(which, shift).record
    return shift, [key for key, value in record.items() if key != "trace" and again.get(key) != value]
