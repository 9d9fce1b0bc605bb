"""The two agents that learn nothing."""

import numpy as np

from policies.state import Policy
from warehouse.arrays import NONE
from warehouse.compiled import helper
from warehouse.floor import MOVES, WAIT
from warehouse.routes import row_for
from warehouse.state import Robot, World

LAST_RESORT = -1e7  # a legal move that is on no route which the zone rule allows


@helper
def fill_shortest_path(world: World, policy: Policy, robot: Robot, target: int) -> None:
    distance = world.routes.distance[row_for(world.routes, target)]
    for move in range(MOVES):
        cell, value = world.next_cell[robot.cell, move], -np.inf
        if cell != NONE:
            value = max(-world.routes.cost[robot.cell, move] - distance[cell], LAST_RESORT + (move == WAIT))
        policy.values[move] = value


@helper
def fill_random(world: World, policy: Policy, robot: Robot) -> None:
    """All legal moves tie, and ties break at random."""
    for move in range(MOVES):
        policy.values[move] = 0.0 if world.next_cell[robot.cell, move] != NONE else -np.inf
