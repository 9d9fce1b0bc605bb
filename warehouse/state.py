"""The state of a shift, in the form that kernels read and write."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from warehouse.arrays import NONE, Bools, Floats, Ints, Record, Records, new_records, record
from warehouse.routes import Routes, set_costs
from warehouse.site import Site
from warehouse.streams import Stream
from warehouse.zones import Layout

# A robot's mode. Only a driving robot is asked to move; a parked one can be pushed aside.
DRIVING, PARKED, CHARGING, HANDLING, DOWN = range(5)
NO_VETO, ZONE_VETO, BATTERY_VETO, TRAFFIC_VETO = range(4)
VETO_NAMES = ("", "zone", "battery", "traffic")
NOBODY, AGENT, SUPERVISOR = range(3)
DRIVER_NAMES = ("", "agent", "supervisor")


@record
class Robot(Record):
    """One robot. Kernels and SimPy's processes read and write the same memory."""

    cell: int
    target: int
    mode: int
    leg: int  # counts its trips
    proposed: int  # the move its agent ranked first this tick
    veto: int  # why that was refused
    driver: int  # who chose instead
    command: int  # the move it is told to make
    mishap: int  # what goes wrong with that move
    next_cell: int
    last_move: int  # the move it really made last tick
    battery_wh: float
    drawn_wh: float  # last tick
    low_wh: float  # SimPy is called when the battery falls below this,
    high_wh: float  # or reaches this
    rescued_at: int
    index: int
    order: int
    home: int
    charger: int  # the one it has booked
    waiting_cell: int  # where it waits while it has none
    loaded: bool
    needs_charge: bool
    broken: bool
    giving_way: bool  # to a robot that cannot wait, so it may not start handling
    on_closed_cell: bool
    violations: int  # last tick


@record
class Physics(Record):
    """The fleet's constants, per tick."""

    battery_wh: float
    idle_wh: float
    moving_wh: float
    loaded_wh: float
    charge_wh: float
    stall: float
    drift: float
    rescue_ticks: int


@record
class Totals(Record):
    tick: int
    energy_wh: float
    moves: int
    zone_violations: int
    zone_ticks: int
    stranded: int
    layouts: int  # how many have been applied
    calls: int  # how many robots are listed in `World.callers`


class Robots(Protocol):
    """An array of `Robot` records. Python reads it a column at a time, as `robots["cell"]`."""

    def __iter__(self) -> Iterator[Robot]: ...
    def __getitem__(self, key: Any, /) -> Any: ...
    def __len__(self) -> int: ...
    def copy(self) -> Records: ...


class World(NamedTuple):
    """Everything about the floor and the robots that a tick needs."""

    next_cell: Ints  # [cell, move]
    is_charger: Bools  # [cell]
    closed: Bools  # these six are the current Layout's
    barred: Bools
    narrow: Bools
    unsafe: Bools
    exit_moves: Floats
    pockets: Ints  # [cell] its number, and the first and end of its pocket
    routes: Routes  # the shortest routes that the zone rule allows, ignoring robots
    robots: Robots
    occupant: Ints  # [cell]
    arriving: Ints  # [cell] scratch
    callers: Ints  # robots that need SimPy's attention
    physics: Records  # [1]
    totals: Records  # [1]
    mishaps: Stream


def new_world(site: Site, routes: Routes, cells: Ints, battery_wh: Floats, mishaps: Stream) -> World:
    floor = site.floor
    fleet = site.fleet
    count = len(cells)
    robots = new_records(Robot, count, index=np.arange(count), cell=cells, home=cells, battery_wh=battery_wh)
    robots["mode"] = PARKED
    robots["high_wh"] = np.inf
    for name in ("target", "order", "charger", "waiting_cell"):
        robots[name] = NONE
    occupant = np.full(floor.cells, NONE, np.int32)
    occupant[cells] = np.arange(count)
    physics = new_records(
        Physics,
        battery_wh=fleet.battery_wh,
        idle_wh=fleet.wh_per_tick(fleet.idle_w),
        moving_wh=fleet.wh_per_tick(fleet.moving_w),
        loaded_wh=fleet.wh_per_tick(fleet.loaded_w),
        charge_wh=fleet.wh_per_tick(fleet.charge_w),
        stall=fleet.stall,
        drift=fleet.drift,
        rescue_ticks=max(1, fleet.ticks(fleet.rescue_s)),
    )
    return World(
        floor.next_cell,
        floor.marked("C"),
        np.zeros(floor.cells, np.bool_),
        np.zeros(floor.cells, np.bool_),
        np.zeros(floor.cells, np.bool_),
        np.zeros(floor.next_cell.shape, np.bool_),
        np.zeros(floor.cells, np.float32),
        np.zeros((floor.cells, 3), np.int32),
        routes,
        robots,
        occupant,
        np.full(floor.cells, NONE, np.int32),
        np.zeros(count, np.int32),
        physics,
        new_records(Totals),
        mishaps,
    )


def apply_layout(world: World, layout: Layout) -> None:
    """Begin a phase of the closures."""
    world.closed[:] = layout.closed
    world.narrow[:] = layout.narrow
    world.unsafe[:] = layout.unsafe
    world.barred[:] = layout.barred
    world.exit_moves[:] = layout.exit_moves
    for column in range(world.pockets.shape[1]):
        world.pockets[:, column] = layout.pockets[column]
    world.totals["layouts"] += 1
    set_costs(world.routes, layout.costs)
