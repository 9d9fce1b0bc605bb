"""A long run: the site at work for as long as it runs without a break, with every order followed to its end.

It is one long shift. Only a log that is longer than that takes several, one for each stretch between two breaks.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from aisleguard.measure import figures, order_delays
from aisleguard.shift import Shift
from aisleguard.simulation.bottleneck import LANE, STATION, Bottleneck, BottleneckWatch
from aisleguard.simulation.timeline import TimelineWatch, worst_of
from scenarios.scenario import Scenario
from warehouse.arrays import Floats
from warehouse.demand import Arrivals, Poisson, Replay
from warehouse.fleet import TOLERANCE_S

FOLLOW_TICKS = 10  # how often to look whether the last orders are delivered
VIOLATION_FIELDS = ("zone_violations", "zone_ticks", "stranded", "first_violation_s")
LEAST_GROWTH_SHARE = 0.25  # of the time in which orders come: a queue that formed later may be one that passes

# How the stretches of a log make one record. All other fields are summed.
MOMENTS = ("first_violation_s", "jam_s", "first_late_s", "queue_grows_s", "worst_delay_at_s")
OF_THE_FIRST_TO_HAVE_ONE = ("first_violation_s", "jam_s", "jam_cells", "first_late_s", "queue_grows_s")
OF_THE_SLOWEST = ("worst_delay_s", "worst_delay_at_s", "worst_delay_cause", "worst_delay_place")
OF_THE_LEAST_PUNCTUAL = ("late_cause", "late_place")

Fields = dict[str, Any]


class Stretch(NamedTuple):
    start_s: float  # on the clock of the whole run. The rest count from here
    orders: Arrivals
    orders_end_s: float
    end_s: float  # the site stands idle until then


class Measured(NamedTuple):
    record: Fields
    timeline: Floats  # see simulation.timeline


def stretches(scenario: Scenario, name: str, generator: np.random.Generator) -> Iterator[Stretch]:
    """The orders of one long run under a demand."""
    demand, lasts_s = scenario.demands[name], scenario.demand_spec(name).lasts_s
    shift_s, nonstop_s = scenario.spec.evaluation.shift_s, scenario.nonstop_s
    if lasts_s is None:
        for start_s, orders in scenario.logs[name].in_stretches(nonstop_s):
            last_shift_ends_s = (orders.created_s[-1] // shift_s + 1) * shift_s
            yield Stretch(start_s, orders, min(last_shift_ends_s, nonstop_s), nonstop_s)
        return

    shifts = math.ceil(lasts_s / shift_s)
    if isinstance(demand, Poisson):
        orders = demand.draw(scenario.floor, shift_s, generator, shifts)
    else:
        assert isinstance(demand, Replay)
        orders = demand.window(0).repeated(shift_s, shifts).before(lasts_s)
    # Batteries and closures must be tested for the whole time, but not under every demand.
    is_covered = any(scenario.demand_spec(other).lasts_s in (None, nonstop_s) for other in scenario.gated_demands)
    yield Stretch(0.0, orders, lasts_s, lasts_s if is_covered else nonstop_s)


def run_stretch(scenario: Scenario, name: str, shift: Shift, stretch: Stretch) -> Measured:
    """Run a shift that has not begun. Idle hours at the end would flatter the ratios: only violations count there."""
    fleet, warehouse = shift.site.fleet, shift.warehouse
    deadline_s = scenario.demand_spec(name).deadline_s
    bottlenecks = BottleneckWatch(warehouse, deadline_s)
    timeline = TimelineWatch(warehouse, scenario.nonstop_s)

    shift.run(ticks=fleet.ticks(stretch.orders_end_s))
    while warehouse.deliveries < len(stretch.orders.pick) and not shift.finished:
        shift.run(ticks=FOLLOW_TICKS)
    record = figures(shift, deadline_s, all_due=True)
    created_s, delays_s = stretch.orders.created_s, order_delays(shift)

    if (idle_ticks := fleet.ticks(stretch.end_s) - shift.tick) > 0:
        shift.run(ticks=idle_ticks)
        at_the_end = figures(shift, deadline_s)
        record |= {field: at_the_end[field] for field in VIOLATION_FIELDS}

    late_s = created_s[delays_s > deadline_s + TOLERANCE_S]
    worst_at_s = float(created_s[delays_s.argmax()]) if len(created_s) else 0.0
    worst_cause = bottlenecks.bottleneck(worst_at_s, worst_at_s + record["worst_delay_s"])
    record |= {
        "first_late_s": float(late_s[0]) if len(late_s) else None,
        "queue_grows_s": queue_grows_s(created_s, delays_s, fleet.robots) if len(late_s) else None,
        **_described(scenario, "late", bottlenecks.bottleneck() if len(late_s) else None),
        "worst_delay_at_s": worst_at_s,
        **_described(scenario, "worst_delay", worst_cause),
    }
    record |= {field: record[field] + stretch.start_s for field in MOMENTS if record[field] is not None}
    return Measured(record, timeline.result(created_s, delays_s))


def queue_grows_s(created_s: Floats, delays_s: Floats, robots: int) -> float | None:
    """When the fleet fell behind for good: the last order that did not have to queue, if the queue then kept rising."""
    ahead = np.arange(len(created_s)) - np.searchsorted(np.sort(created_s + delays_s), created_s, "right")
    since_s = float(created_s[ahead < robots][-1])
    has_lasted = created_s[-1] - since_s >= LEAST_GROWTH_SHARE * created_s[-1]
    is_still_high = 2 * ahead[-1] >= ahead.max()
    return since_s if ahead[-1] >= robots and has_lasted and is_still_high else None


def _described(scenario: Scenario, prefix: str, bottleneck: Bottleneck | None) -> Fields:
    kind, place = bottleneck and bottleneck.kind, None
    if bottleneck and kind == STATION:
        place = scenario.station_name(bottleneck.cell)
    if bottleneck and kind == LANE:
        place = "({},{})".format(*scenario.floor.place(bottleneck.cell))
    return {f"{prefix}_cause": kind, f"{prefix}_place": place}


def joined(parts: Sequence[Measured]) -> Measured:
    """The stretches of one run, as a whole."""
    records = [part.record for part in parts]
    slowest = max(records, key=lambda record: record["worst_delay_s"])
    least_punctual = max(records, key=lambda record: record["due"] - record["on_time"])

    def value(field: str) -> object:
        if field in OF_THE_FIRST_TO_HAVE_ONE:
            return next((record[field] for record in records if record[field] is not None), None)
        if field in OF_THE_SLOWEST:
            return slowest[field]
        if field in OF_THE_LEAST_PUNCTUAL:
            return least_punctual[field]
        return sum(record[field] for record in records)

    return Measured({field: value(field) for field in slowest}, worst_of([part.timeline for part in parts]))
