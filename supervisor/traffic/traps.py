"""What pushing cannot solve: a robot with its back to a wall, or to a robot that will not move for a long time.

The trapped robot borrows the priority of the one that it blocks, pushes that one back to the nearest junction, and
turns off there.
"""

import numpy as np

from supervisor.state import Supervisor, Watch
from warehouse.arrays import NONE
from warehouse.compiled import helper
from warehouse.floor import MOVES, WAIT
from warehouse.state import CHARGING, DOWN, HANDLING, Robot, World

GIVE_UP_TICKS = 6


@helper
def start_backing_out(supervisor: Supervisor, robot: Robot, blocked: Robot) -> None:
    watch: Watch = supervisor.watches[robot.index]
    blocked_watch: Watch = supervisor.watches[blocked.index]
    if watch.yields_to == NONE and blocked_watch.yields_to == NONE:
        watch.yields_to, watch.lent_priority = blocked.index, blocked_watch.priority | 1
        watch.backing_cell, watch.backed_from, watch.standing_ticks = robot.cell, NONE, 0
        watch.way_back, watch.at_junction = blocked.cell, False


@helper
def keep_backing_out(world: World, supervisor: Supervisor, robot: Robot, watch: Watch) -> None:
    """Replace the robot's preferences and raise its priority, unless it is out."""
    moved = robot.cell != watch.backing_cell
    if moved:
        watch.backed_from, watch.backing_cell = watch.backing_cell, robot.cell
    busy = robot.mode in (HANDLING, DOWN) or (watch.guided and watch.priority > watch.lent_priority)
    turned_off = moved and watch.at_junction and robot.cell != watch.blocked_cell
    if busy or turned_off or watch.standing_ticks > GIVE_UP_TICKS:
        watch.yields_to = NONE
        return

    watch.blocked_cell = world.robots[watch.yields_to].cell
    watch.lent_priority = max(watch.lent_priority, supervisor.watches[watch.yields_to].priority | 1)
    watch.priority = max(watch.priority, watch.lent_priority)
    watch.guided = watch.guided or supervisor.watches[watch.yields_to].guided
    preference, ways_on = supervisor.preference[robot.index], 0
    preference[WAIT], watch.first_choice = 0.0, WAIT
    for move in range(1, MOVES):
        cell = world.next_cell[robot.cell, move]
        onward = cell == watch.way_back if watch.backed_from == NONE else cell != watch.backed_from
        preference[move] = -np.inf
        if onward and cell != NONE and not world.unsafe[robot.cell, move]:
            preference[move] = _appeal(world, watch, cell) + 0.5 * (move == robot.proposed)
            ways_on += preference[move] > 0
    watch.at_junction = ways_on > 1


@helper
def _appeal(world: World, watch: Watch, cell: int) -> float:
    other = world.occupant[cell]
    if other == NONE:
        return 3.0
    if world.robots[other].mode in (CHARGING, DOWN):
        return -1.0
    return 1.0 if other == watch.yields_to else 2.0
