"""The closure schedule: when each zone must be cleared, and the phases that this cuts a shift into."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from warehouse import graph
from warehouse.arrays import NONE, Ints
from warehouse.fleet import Fleet
from warehouse.floor import Floor
from warehouse.zones import OPEN, Layout, Zone, fixed_deadlines, make_layout

# For each barred zone: its index, its place in the order of closing, and whether it is closed already.
Phase = tuple[tuple[int, int, bool], ...]
ALL_OPEN: Phase = ()
SPARE_MOVES = 4
KEPT_CELLS = 8_000_000  # bounds the memory of remembered layouts


@dataclass
class Closure:
    """Times are the ticks at which moves begin: the move begun at `start` ends on a closed cell."""

    zone: int
    start: int
    end: int
    empty_by: int  # before `start` if another closure would shut robots in
    barred_from: int


def clearing_ticks(fleet: Fleet, depth: float, others: int, handlings: int) -> int:
    """How long it can take to empty a zone: handling in it and at its exit, then everyone in single file."""
    return handlings * fleet.handling_ticks + int(fleet.ticks_at_worst(depth + 2 * others + SPARE_MOVES))


class Schedule:
    def __init__(self, floor: Floor, fleet: Fleet, zones: Sequence[Zone], last_tick: int) -> None:
        self._floor, self._fleet, self._zones, self._last_tick = floor, fleet, zones, last_tick
        self.always_closed = floor.marked("X")
        self.closures: list[Closure] = []
        for index, zone in enumerate(zones):
            if zone.closed_s is None:
                self.always_closed[zone.cells] = True
            for from_s, to_s in zone.closed_s or ():
                start, end = fleet.ticks(from_s) - 1, fleet.ticks(to_s) - 1
                if start < min(end, last_tick) and len(zone.cells):
                    self.closures.append(Closure(index, start, end, start, start - 1))
        self._fixed = fixed_deadlines(floor, self.always_closed, fleet.drift > 0)
        self._cleared = {zone: self._with_nooks(zones[zone].cells) for zone in {c.zone for c in self.closures}}
        self._moves_from = lru_cache(4)(
            lambda zone: graph.moves_from(floor, floor.next_cell != NONE, self._cleared[zone])
        )
        self.layout = lru_cache(max(4, KEPT_CELLS // floor.cells))(self._make_layout)

        while sum(self._start_clearing_earlier(closure) for closure in self.closures):
            pass
        changes = {tick for c in self.closures for tick in (c.barred_from, c.start, c.end) if 0 < tick < last_tick}
        self.phases = [(tick, self._phase_at(tick)) for tick in sorted({0, *changes})]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """The caches cannot be pickled."""
        return Schedule, (self._floor, self._fleet, self._zones, self._last_tick)

    def _with_nooks(self, cells: Ints) -> Ints:
        """A zone, and the floor that it would shut off from every station."""
        outside = self._fixed == OPEN
        outside[cells] = False
        allowed = outside[:, None] & outside[self._floor.next_cell]
        way_out = graph.moves_to(self._floor, allowed, self._floor.stations[outside[self._floor.stations]])
        return np.union1d(cells, np.flatnonzero(outside & np.isinf(way_out))) if np.isfinite(way_out).any() else cells

    def _handlings(self, zone: int, depth: float, others: int) -> int:
        """One if there is a station in the zone, and one if a robot at a station can block the way out."""
        stations = self._floor.cells_marked("PDB")
        moves = self._moves_from(zone)[stations]
        in_the_way = moves <= depth + np.where(self.layout(ALL_OPEN).narrow[stations], others, 0)
        return int((moves == 0).any()) + int(others > 0 and in_the_way.any())

    def _start_clearing_earlier(self, closure: Closure) -> bool:
        """Leave time to get out past whatever else is barred meanwhile. Return whether that changed anything."""
        meanwhile = [c for c in self.closures if c.barred_from < closure.empty_by and closure.barred_from < c.end]
        cells = self._cleared[closure.zone]
        cells = cells[self.layout(ALL_OPEN).barred[cells] == 0]
        depth = self.layout(_phase(meanwhile, now=-2)).exit_moves[cells].max(initial=0)
        before = closure.empty_by, closure.barred_from
        if np.isinf(depth):
            earlier = [c.empty_by for c in meanwhile if c.empty_by < closure.empty_by]
            closure.empty_by, depth = max(earlier, default=-1), 0
        others = min(self._fleet.robots - 1, len(cells) + SPARE_MOVES)
        lead = clearing_ticks(self._fleet, depth, others, self._handlings(closure.zone, depth, others))
        closure.barred_from = min(closure.barred_from, closure.empty_by - lead)
        return before != (closure.empty_by, closure.barred_from)

    def _phase_at(self, tick: int) -> Phase:
        return _phase([c for c in self.closures if c.barred_from <= tick < c.end], tick)

    def _make_layout(self, phase: Phase) -> Layout:
        deadline, closed = self._fixed.copy(), self.always_closed.copy()
        for zone, place, is_closed in phase:
            cells, cleared = self._zones[zone].cells, self._cleared[zone]
            # A robot left in a nook once the zone has closed must stay there.
            deadline[cleared] = np.minimum(deadline[cleared], place + 0.5 * is_closed)
            deadline[cells] = np.minimum(deadline[cells], place)
            closed[cells] |= is_closed
        return make_layout(self._floor, self._fleet, deadline, closed)


def _phase(barred: list[Closure], now: int) -> Phase:
    # A zone that is closed already comes before one that merely had to be emptied early.
    keys = [(now < c.start, c.empty_by) for c in barred]
    order = sorted(set(keys))
    return tuple(sorted({(c.zone, order.index(key), not key[0]) for c, key in zip(barred, keys, strict=True)}))
