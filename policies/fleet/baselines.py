"""The two agents that learn nothing."""

import numpy as np

from policies.fleet.state import Values
from warehouse.arrays import NONE, Floats
from warehouse.compiled import helper
from warehouse.floor import EAST, NORTH, SOUTH, WAIT, WEST
from warehouse.routes import row_for
from warehouse.state import World

LAST_RESORT = -1e7  # a legal move that is on no route which the zone rule allows


@helper
def shortest_path_values(world: World, cell: int, target: int) -> Values:
    """Minus the length of the route that each move begins. With no route, waiting is best."""
    distance = world.routes.distance[row_for(world.routes, target)]
    return (
        max(_value(world, distance, cell, WAIT), LAST_RESORT + 1),
        _value(world, distance, cell, NORTH),
        _value(world, distance, cell, EAST),
        _value(world, distance, cell, SOUTH),
        _value(world, distance, cell, WEST),
    )


@helper
def _value(world: World, distance: Floats, cell: int, move: int) -> float:
    onto = world.next_cell[cell, move]
    return max(-float(world.routes.cost[cell, move] + distance[onto]), LAST_RESORT) + _if_legal(onto)


@helper
def random_values(world: World, cell: int) -> Values:
    """All legal moves tie, and ties break at random."""
    onto = world.next_cell[cell]
    return 0.0, _if_legal(onto[NORTH]), _if_legal(onto[EAST]), _if_legal(onto[SOUTH]), _if_legal(onto[WEST])


@helper
def _if_legal(onto: int) -> float:
    return -np.inf if onto == NONE else 0.0
