"""A zone's timetable, written out as the closures of one run."""

import math

from warehouse.fleet import Fleet
from warehouse.zones import Closure, Zone


def closures_of(index: int, zone: Zone, fleet: Fleet, last_tick: int) -> list[Closure]:
    """A zone's closures in order of time, repeats included. Those that touch or overlap become one."""
    closures: list[Closure] = []
    if not len(zone.cells):
        return closures
    for start, end in sorted(_periods(zone, fleet, last_tick)):
        if closures and start <= closures[-1].end:
            closures[-1].end = max(closures[-1].end, end)
        else:
            closures.append(Closure(index, start, end, start, start - 1))
    return closures


def _periods(zone: Zone, fleet: Fleet, last_tick: int) -> list[tuple[int, int]]:
    repeats = math.ceil(last_tick * fleet.tick_s / zone.repeats_s) if zone.repeats_s else 0
    periods = []
    for from_s, to_s in zone.closed_s or ():
        for repeat in range(repeats + 1):
            later_s = repeat * (zone.repeats_s or 0)
            closes = fleet.ticks(from_s + later_s)
            opens = fleet.ticks(to_s + later_s)
            # A repeat that begins on the last tick belongs to the next run.
            if closes > last_tick or (repeat and closes == last_tick):
                break
            if closes < opens:
                periods.append((closes - 1, opens - 1))
    return periods
