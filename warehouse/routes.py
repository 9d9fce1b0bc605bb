"""Distances to targets under given move costs, planned on demand and kept in a bounded cache."""

from typing import NamedTuple

import numpy as np

from warehouse.arrays import NONE, Bools, Floats, Ints, Record, Records, new_records, record
from warehouse.compiled import helper, kernel
from warehouse.costs import BAND, Costs
from warehouse.floor import MOVES, Floor

CACHE_BYTES = 400_000_000
KEPT_COSTS = 3  # closures come round again, so there is room for the routes under this many sets of costs
SPARE_ROWS = 64  # for targets that are not stations, such as the cell to wait on during a closure


@record
class Row(Record):
    target: int
    costs: int  # the digest of those under which it was planned
    recent: bool


class Routes(NamedTuple):
    """A cache with one row of distances for each target."""

    prev_cell: Ints  # [cell, move]
    cost: Floats  # [cell, move] infinite where a move may not be used
    digest: Ints  # [1] of those costs
    distance: Floats  # [row, cell]
    row_of: Ints  # [target]
    rows: Records
    next_row: Ints  # [1] the next row to consider for reuse
    band: Floats  # [1] a little more than a typical move costs
    frontier: Ints  # [cell] scratch
    queued: Bools  # [cell] scratch


def new_routes(floor: Floor, targets: int) -> Routes:
    """Make room for so many targets at a time, as far as the memory limit allows."""
    rows = min(KEPT_COSTS * min(targets, floor.cells) + SPARE_ROWS, max(4, CACHE_BYTES // (4 * floor.cells)))
    return Routes(
        floor.prev_cell,
        np.full((floor.cells, MOVES), np.inf, np.float32),
        np.zeros(1, np.int64),
        np.empty((rows, floor.cells), np.float32),
        np.full(floor.cells, NONE, np.int32),
        new_records(Row, rows, target=NONE),
        np.zeros(1, np.int64),
        np.full(1, BAND),
        np.empty(2 * floor.cells, np.int32),
        np.zeros(floor.cells, np.bool_),
    )


def set_costs(routes: Routes, costs: Costs) -> None:
    """Plan with these costs from now on, and take up whatever is still kept of what was planned with them before."""
    if costs.digest == routes.digest[0]:
        return
    routes.cost[:] = costs.cost
    routes.band[0] = costs.band
    routes.digest[0] = costs.digest
    targets = routes.rows["target"]
    still_true = np.flatnonzero((routes.rows["costs"] == costs.digest) & (targets != NONE))
    routes.row_of[:] = NONE
    routes.row_of[targets[still_true]] = still_true


@kernel
def forget(routes: Routes) -> None:
    """Drop every planned route."""
    for row in range(len(routes.rows)):
        if routes.rows[row].target != NONE:
            routes.row_of[routes.rows[row].target] = NONE
        routes.rows[row].target = NONE
    routes.next_row[0] = 0


def distances_to(routes: Routes, target: int) -> Floats:
    """The distance from every cell, for Python code. Use it before asking for another."""
    row = routes.row_of[target]
    distances: Floats = routes.distance[row if row != NONE else plan(routes, target)]
    return distances


@helper
def row_for(routes: Routes, target: int) -> int:
    """The row of `routes.distance` that holds the distances to a target."""
    row: int = routes.row_of[target]
    if row == NONE:
        row = plan(routes, np.int64(target))  # type: ignore[arg-type]
    routes.rows[row].recent = True
    return row


@kernel
def plan(routes: Routes, target: int) -> int:
    """Work out the distances to a target, in a row that no robot has used lately, and return that row."""
    row: int = routes.next_row[0]
    while routes.rows[row].target != NONE and routes.rows[row].recent:
        routes.rows[row].recent = False
        row = (row + 1) % len(routes.rows)
    routes.next_row[0] = (row + 1) % len(routes.rows)
    if routes.rows[row].target != NONE and routes.rows[row].costs == routes.digest[0]:
        routes.row_of[routes.rows[row].target] = NONE
    routes.rows[row].target = target
    routes.rows[row].costs = routes.digest[0]
    routes.rows[row].recent = True
    routes.row_of[target] = row
    routes.distance[row] = np.inf
    routes.distance[row, target] = 0
    routes.frontier[0] = target
    _spread(routes, routes.distance[row], 1)
    return row


@kernel
def plan_to_nearest(routes: Routes, distance: Floats) -> None:
    """Fill in the distance to the nearest of the cells where it is 0."""
    goals = 0
    for cell in range(len(distance)):
        if distance[cell] == 0:
            routes.frontier[goals] = cell
            goals += 1
        else:
            distance[cell] = np.inf
    _spread(routes, distance, goals)


@helper
def _spread(routes: Routes, distance: Floats, goals: int) -> None:
    """Work outward from the frontier in bands about one move wide: breadth-first at unit costs, exact at any."""
    cells = len(distance)
    frontier, queued = routes.frontier, routes.queued
    start = 0
    end = goals
    band = 0.0
    while end > start:
        next_start = cells - start  # the two halves of `frontier` take turns
        next_end = next_start
        lowest = np.inf
        for index in range(start, end):
            cell = frontier[index]
            here = distance[cell]
            if here > band:
                frontier[next_end] = cell
                next_end += 1
                lowest = min(lowest, here)
                continue
            queued[cell] = False
            for move in range(1, MOVES):
                before = routes.prev_cell[cell, move]
                if before == NONE:
                    continue
                through = here + routes.cost[before, move]
                if through < distance[before]:
                    distance[before] = through
                    lowest = min(lowest, through)
                    if not queued[before]:
                        queued[before] = True
                        frontier[next_end] = before
                        next_end += 1
        start = next_start
        end = next_end
        band = lowest + routes.band[0]
