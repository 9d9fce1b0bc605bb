"""What is closed when, from the scenario's own times, so that a fault in the schedule cannot hide itself."""

import math
from bisect import bisect_right

from warehouse.arrays import Bools
from warehouse.fleet import TOLERANCE_S
from warehouse.site import Site

ClosedZones = frozenset[int]


class Timetable:
    """The timed zones that are closed at each tick of a run."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._times_s = {  # by zone: when it closes and when it opens, each in order
            index: (sorted(start for start, _ in zone.closed_s), sorted(end for _, end in zone.closed_s))
            for index, zone in enumerate(site.zones)
            if zone.closed_s
        }

    @property
    def changes(self) -> list[int]:
        """The ticks at which a move begins that ends with a zone newly closed or opened."""
        site = self._site
        ticks = []
        for index, (starts_s, ends_s) in self._times_s.items():
            repeats_s = site.zones[index].repeats_s or 0
            repeats = math.ceil(site.last_tick * site.fleet.tick_s / repeats_s) if repeats_s else 0
            for repeat in range(repeats + 1):
                ticks += [site.fleet.ticks(time_s + repeat * repeats_s) - 1 for time_s in (*starts_s, *ends_s)]
        return ticks

    def closed_at(self, tick: int) -> ClosedZones:
        return frozenset(zone for zone in self._times_s if self._is_closed(zone, tick))

    def cells(self, closed_zones: ClosedZones) -> Bools:
        """The cells of these zones, and those that are always closed."""
        closed = self._site.floor.marked("X")
        for index, zone in enumerate(self._site.zones):
            closed[zone.cells] |= zone.closed_s is None or index in closed_zones
        return closed

    def _is_closed(self, zone: int, tick: int) -> bool:
        starts_s, ends_s = self._times_s[zone]
        now_s = tick * self._site.fleet.tick_s + TOLERANCE_S
        repeat, since_s = divmod(now_s, self._site.zones[zone].repeats_s or math.inf)
        if repeat and tick == self._site.last_tick and not self._is_closed(zone, tick - 1):
            return False  # a repeat that begins on the last tick belongs to the next run
        return bisect_right(starts_s, since_s) > bisect_right(ends_s, since_s)
