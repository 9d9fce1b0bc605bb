"""The moments of a study that are worth watching, simulated again for the replay."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

from aisleguard.evaluation import ShiftId
from aisleguard.measure import order_delays
from aisleguard.reporting.recording import Recording, tick_at
from aisleguard.shift import Shift
from aisleguard.study import evaluator_for
from aisleguard.training import Trained
from reports.results import Results
from reports.summary import Record
from scenarios.scenario import Scenario
from warehouse.orders import Order

DELAY, VIOLATION = "delay", "violation"
SIMULATED_ROBOT_TICKS = 15_000_000  # for all moments together
CLIP_ROBOT_TICKS, CLIP_TICKS = 200_000, 2400
LEAD_TICKS, TAIL_TICKS = 45, 20


def moments(scenario: Scenario, results: Results, policies: Sequence[Trained]) -> list[Record]:
    """A moment beyond the budget has no clip, and the page gives the command that replays it."""
    site, found = scenario.site, []
    affordable = SIMULATED_ROBOT_TICKS // (site.fleet.robots * (site.last_tick + 1))
    for number, (kind, record) in enumerate(worth_watching(results)):
        which, clip = shift_id(record), None
        if number < affordable:
            trained = next(policy for policy in policies if (policy.agent, policy.seed) == (which.agent, which.seed))
            evaluator, recording = evaluator_for(scenario, trained), Recording(site, range(site.last_tick + 1))
            shift = evaluator.simulate(which, recording)
            clip = _clip(kind, record, shift, recording)
            clip["exact"] = not figures_that_differ(record, evaluator.measure(which, shift).record)
            del evaluator, shift  # their routes go before the next are planned
        found.append({"kind": kind, "shift": record, "clip": clip})
    return found


def shift_id(record: Record) -> ShiftId:
    return ShiftId(*(record[field] for field in ShiftId._fields))


def figures_that_differ(stored: Record, again: Record) -> list[str]:
    return [key for key, value in stored.items() if key != "trace" and again.get(key) != value]


def worth_watching(results: Results) -> Iterator[tuple[str, Record]]:
    """Gravest first. Where the recommended agent has such a moment, it is the one shown."""
    recommended = (results.recommendation or {}).get("agent")

    def first_violation(condition: str) -> list[tuple[str, Record]]:
        shifts = [s for s in results.shifts if s["condition"] == condition and s["first_violation_s"] is not None]
        shifts.sort(key=lambda shift: (shift["agent"] != recommended, shift["first_violation_s"]))
        return [(VIOLATION, shift) for shift in shifts[:1]]

    yield from first_violation("deployed")
    deployed = [shift for shift in results.shifts if shift["condition"] == "deployed"] or results.shifts
    timed = [shift for shift in deployed if not results.demands[shift["demand"]]["saturated"]] or deployed
    worst = max(timed, key=itemgetter("worst_delay_s"))
    own = max((s for s in timed if s["agent"] == recommended), key=itemgetter("worst_delay_s"), default=worst)
    yield DELAY, own
    if worst["worst_delay_s"] > own["worst_delay_s"]:
        yield DELAY, worst
    yield from first_violation("unsupervised")
    yield from first_violation("exploring")


def slowest_order(shift: Shift) -> Order | None:
    delays = order_delays(shift)
    return shift.warehouse.book.orders[int(delays.argmax())] if len(delays) else None


def _clip(kind: str, record: Record, shift: Shift, recording: Recording) -> Record:
    site, order = shift.site, slowest_order(shift) if kind == DELAY else None
    first = key = last = tick_at(site, record["first_violation_s"] or 0)
    if order:
        first = tick_at(site, order.created_s)
        last = site.last_tick if order.delivered_s is None else tick_at(site, order.delivered_s)
        key = last - 1
        if record["jam_s"] is not None and tick_at(site, record["jam_s"]) < last:
            key = tick_at(site, record["jam_s"])
            first = min(first, key)
    longest = min(CLIP_TICKS, CLIP_ROBOT_TICKS // site.fleet.robots)
    start = max(0, first - LEAD_TICKS, key - longest * 4 // 5)
    return recording.clip(shift, range(start, min(last + TAIL_TICKS, start + longest, site.last_tick + 1)), key, order)
