"""The floor that closures leave without a safe way on. It is cleared with their zones, and barred while they last."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache

import numpy as np

from supervisor.zones.layouts import ALWAYS_CLOSED, OPEN, unsafe_moves
from warehouse import graph
from warehouse.arrays import NONE, Bools, Ints
from warehouse.fleet import Fleet
from warehouse.floor import WAIT, Floor
from warehouse.zones import Zone

ZoneSet = frozenset[int]


class Goal(IntEnum):
    """What a robot must be able to reach from floor that stays open. The first that leaves the fleet room applies."""

    WORK = 0  # a pick and a drop, with a way there and back between them
    STATION_WITH_ROOM = 1  # a station that it can leave and come back to
    STATION = 2  # one that it can enter or leave, as on a one-way loop that is cut
    LARGEST_PART = 3  # of the floor that is left
    ANYWHERE = 4


class CutOffFloor:
    """Which cells each set of zones cuts off. `usable` is the floor that is open while no timed zone is barred."""

    def __init__(self, floor: Floor, fleet: Fleet, zones: Sequence[Zone], usable: Bools) -> None:
        self._floor = floor
        self._fleet = fleet
        self._zones = zones
        self._usable = usable
        self._eased: dict[ZoneSet, Goal] = {}  # these zones, and any of them, ask for no more than this goal
        self._search = cache(self._search_from)

    def cleared_with(self, zones: ZoneSet) -> Ints:
        """The usable cells of these zones, and those that they cut off."""
        eased = (goal for together, goal in self._eased.items() if zones <= together)
        return self._search(zones, max(eased, default=Goal.WORK))[1]

    def keep_refuges(self, barred_together: Iterable[ZoneSet]) -> bool:
        """Keep open under each zone the floor that robots need while it is barred along with others.

        Otherwise the opening of one zone could bar floor with robots on it. Return whether anything may have changed.
        """
        known = len(self._eased)
        for zones in barred_together:
            if len(zones) > 1 and self._least_goal_alone(zones) < self._goal(zones) <= Goal.STATION:
                self._eased[zones] = self._goal(zones)
        return len(self._eased) > known

    def _goal(self, zones: ZoneSet) -> Goal:
        return self._search(zones, Goal.WORK)[0]

    def _least_goal_alone(self, zones: ZoneSet) -> Goal:
        return min(self._goal(frozenset([zone])) for zone in zones)

    def _search_from(self, zones: ZoneSet, first: Goal) -> tuple[Goal, Ints]:
        outside = self._usable.copy()
        for zone in zones:
            outside[self._zones[zone].cells] = False
        for goal in map(Goal, range(first, Goal.ANYWHERE)):
            kept = self._floor_with_a_way_to(goal, outside)
            # Floor that has a station is given up only if robots can still pass each other on the rest.
            if kept.sum() >= self._fleet.robots * (1 if goal == Goal.STATION else 2):
                return goal, np.flatnonzero(self._usable & ~kept)
        return Goal.ANYWHERE, np.flatnonzero(self._usable & ~outside)

    def _floor_with_a_way_to(self, goal: Goal, kept: Bools) -> Bools:
        """With drift, barring a cell makes the moves past it unsafe, so look again until no more is lost."""
        floor = self._floor
        while kept.any():
            unsafe = unsafe_moves(floor, np.where(kept, OPEN, ALWAYS_CLOSED), self._fleet.drift > 0)
            safe = (floor.next_cell != NONE) & ~unsafe & kept[:, None]
            safe[:, WAIT] = False
            goals = np.flatnonzero(kept & _goal_cells(floor, safe, goal))
            has_way = np.isfinite(graph.moves_to(floor, safe, goals))
            if np.array_equal(has_way, kept):
                break
            kept = has_way
        return kept


def _goal_cells(floor: Floor, safe: Bools, goal: Goal) -> Bools:
    if goal == Goal.STATION:
        return connected_stations(floor, safe)
    labels = graph.regions(floor, safe)

    def in_same_region(cells: Ints) -> Ints:
        return np.bincount(labels[cells], minlength=floor.cells)[labels]

    if goal == Goal.WORK:
        has_both = (in_same_region(floor.picks) > 0) & (in_same_region(floor.drops) > 0)
        return has_both & (in_same_region(np.union1d(floor.picks, floor.drops)) > 1)
    sizes = np.bincount(labels)
    if goal == Goal.STATION_WITH_ROOM:
        return np.asarray((in_same_region(floor.stations) > 0) & (sizes[labels] > 1))
    return np.asarray(labels == sizes.argmax())


def connected_stations(floor: Floor, moves: Bools) -> Bools:
    """The stations that one of these moves enters or leaves. Waiting must not be among them."""
    connected = np.asarray(moves.any(axis=1))
    connected[floor.next_cell[moves]] = True
    return np.asarray(connected & floor.marked("PDBCH"))
