"""The supervisor's own routes: safe moves only, and round robots that are broken down or charging."""

import numpy as np

from supervisor.state import Status, Supervisor
from warehouse.arrays import NONE
from warehouse.compiled import helper, kernel
from warehouse.floor import MOVES
from warehouse.routes import forget, plan_to_nearest, row_for
from warehouse.state import CHARGING, DOWN, World

NO_WAY_ROUND = 100_000.0  # the cost of passing a broken robot: finite, so that others still queue on the right side
WORTH_A_CHARGE = 30.0  # the longest detour that is better than pushing a robot off its charger


@helper
def note_obstacles(world: World, supervisor: Supervisor) -> None:
    """Keep a checksum of all that the detours depend on, to tell when they must be planned again."""
    checksum = world.totals[0].layouts
    for robot in world.robots:
        if robot.mode in (CHARGING, DOWN):
            checksum = (checksum * 8_000_009 + 2 * robot.cell + (robot.mode == DOWN)) % 1_099_511_627_689
    supervisor.status[0].obstacles = checksum


@helper
def detour_row(world: World, supervisor: Supervisor, target: int) -> int:
    """The row of `supervisor.detours.distance` that holds the distances to a target."""
    bring_up_to_date(world, supervisor)
    return row_for(supervisor.detours, target)


@kernel
def bring_up_to_date(world: World, supervisor: Supervisor) -> None:
    """If the obstacles have changed, price the moves again, and plan the ways out of barred zones."""
    status: Status = supervisor.status[0]
    if status.planned_obstacles == status.obstacles:
        return
    status.planned_obstacles = status.obstacles
    changed = False
    for cell in range(len(world.next_cell)):
        supervisor.exit_moves[cell] = world.exit_moves[cell]
        for move in range(MOVES):
            cost = _cost(world, cell, move)
            changed |= cost != supervisor.detours.cost[cell, move]
            supervisor.detours.cost[cell, move] = cost
    if changed:  # otherwise the last shift's routes still hold
        forget(supervisor.detours)
    plan_to_nearest(supervisor.detours, supervisor.exit_moves)


@helper
def _cost(world: World, cell: int, move: int) -> float:
    onto = world.next_cell[cell, move]
    if onto == NONE or world.unsafe[cell, move]:
        return np.inf
    other = world.occupant[onto]
    if other != NONE and world.robots[other].mode == DOWN:
        return NO_WAY_ROUND
    if other != NONE and world.robots[other].mode == CHARGING and not world.barred[cell]:
        return WORTH_A_CHARGE
    return 1.0
