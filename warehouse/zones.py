"""Zones, and the form in which the world is told which cells and moves they rule out. The supervisor decides that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from warehouse import graph
from warehouse.arrays import NONE, Bools, Floats, Ints
from warehouse.costs import Costs
from warehouse.floor import Floor
from warehouse.pockets import Pockets, find_pockets

# For each barred zone: its index, its place in the order of closing, and whether it is closed already.
Phase = tuple[tuple[int, int, bool], ...]
ALL_OPEN: Phase = ()


@dataclass(frozen=True, eq=False)
class Zone:
    name: str
    cells: Ints
    closed_s: Sequence[Sequence[float]] | None  # [from, to) pairs; None: always
    repeats_s: float | None = None  # after which the timetable begins again; None: never


@dataclass(slots=True)
class Closure:
    """Times are the ticks at which moves begin: the move begun at `start` ends on a closed cell."""

    zone: int
    start: int
    end: int
    empty_by: int  # before `start` if another closure would shut robots in
    barred_from: int


@dataclass(frozen=True, eq=False)
class Layout:
    """The floor during one phase of the closure schedule."""

    floor: Floor
    deadline: Floats  # [cell]
    closed: Bools  # [cell] standing here is a violation
    barred: Bools  # [cell] closed, cut off by a closure, or being cleared ahead of one
    unsafe: Bools  # [cell, move] the zone rule refuses it
    off_route: Bools  # [cell, move] unsafe, or lingering on a barred cell: routes leave it out
    narrow: Bools  # [cell] it has at most two safe ways on
    exit_moves: Floats  # [cell] safe moves to open floor that has room for the fleet

    def nearest_charger(self) -> tuple[Floats, Ints]:
        """From each cell, the safe moves to a charger that is not barred, and which one that is."""
        return graph.nearest(self.floor, ~self.off_route, self.floor.chargers[~self.barred[self.floor.chargers]])

    @cached_property
    def costs(self) -> Costs:
        """One for each move that routes may use."""
        return Costs(np.where(self.off_route | (self.floor.next_cell == NONE), np.inf, 1.0))

    @cached_property
    def pockets(self) -> Pockets:
        return find_pockets(self.floor, ~self.unsafe & ~self.barred[:, None])


class Schedule(Protocol):
    """The closures of one run, and the phases that they cut it into."""

    always_closed: Bools  # [cell]
    closures: list[Closure]
    phases: list[tuple[int, Phase]]  # each with its first tick

    @property
    def layout(self) -> Callable[[Phase], Layout]: ...
