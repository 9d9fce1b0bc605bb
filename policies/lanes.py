"""`lanes` values: a learned cost for each move from each cell, shared between all targets.

    Q(cell, target, move) = -(lane cost + zone penalty + distance on from the next cell + cost of a robot in the way)

The weights are the negated costs: first one for each cell and move, then one for each kind of robot in the way.
"""

import numpy as np

from policies.state import Policy, Settings, Step
from warehouse.arrays import NONE, Floats
from warehouse.compiled import helper
from warehouse.floor import MOVES, OPPOSITE, WAIT
from warehouse.routes import row_for
from warehouse.site import Site
from warehouse.state import DRIVING, PARKED, Robot, World

AHEAD, ONCOMING, CROSSING, HELD_UP, IDLE, STOPPED = range(6)
NEIGHBOURS = 6
LEAST_COST = 0.2  # in ticks; positive costs keep routes free of loops
MOST_NEIGHBOUR_COST = 1.9  # in ticks; less than stepping back and forth, or a robot would never push another
CHARGER_COST = 3.0  # in ticks, to begin with: a charger that is free in training may be taken for an hour


def first_weights(site: Site, tick_cost: float) -> Floats:
    floor = site.floor
    costs = np.where(floor.marked("C")[floor.next_cell], CHARGER_COST, 1.0)
    costs[:, WAIT] = 1.0
    return np.append(costs.ravel(), np.full(NEIGHBOURS, 0.1)).astype(np.float64) * -tick_cost


def keep_in_range(weights: Floats, tick_cost: float) -> None:
    np.minimum(weights[:-NEIGHBOURS], -LEAST_COST * tick_cost, out=weights[:-NEIGHBOURS])
    np.clip(weights[-NEIGHBOURS:], -MOST_NEIGHBOUR_COST * tick_cost, 0, out=weights[-NEIGHBOURS:])


def lane_costs(weights: Floats) -> Floats:
    """[cell, move]"""
    return -weights[:-NEIGHBOURS].reshape(-1, MOVES)


@helper
def fill_values(world: World, policy: Policy, robot: Robot, target: int) -> None:
    distance = policy.routes.distance[row_for(policy.routes, target)]
    best = -np.inf
    for move in range(1, MOVES):
        cell, value = world.next_cell[robot.cell, move], -np.inf
        if cell != NONE:
            value = -np.float64(policy.routes.cost[robot.cell, move]) - distance[cell]
            neighbour = _neighbour_weight(world, policy, cell, move)
            if neighbour != NONE:
                value += policy.frozen[neighbour]
        policy.values[move], best = value, max(best, value)
    # Waiting is never the first choice: the robot in the way may be waiting too.
    waiting = -np.float64(policy.routes.cost[robot.cell, WAIT]) - distance[robot.cell]
    policy.values[WAIT] = min(waiting, best - 0.01 * policy.settings[0].tick_cost) if best > -np.inf else 0.0


@helper
def describe(world: World, policy: Policy, robot: Robot, move: int, step: Step) -> None:
    """Note which weights make up the value of this move, and what is added to them."""
    settings: Settings = policy.settings[0]
    cell = world.next_cell[robot.cell, move]
    step.weight = robot.cell * MOVES + move
    step.neighbour_weight = NONE if move == WAIT else _neighbour_weight(world, policy, cell, move)
    step.given = -policy.routes.distance[row_for(policy.routes, robot.target), cell] - settings.zone * step.penalised


@helper
def _neighbour_weight(world: World, policy: Policy, cell: int, move: int) -> int:
    index = world.occupant[cell]
    if index == NONE:
        return NONE
    other: Robot = world.robots[index]
    if other.mode != DRIVING:
        kind = IDLE if other.mode == PARKED else STOPPED
    elif other.heading == WAIT:
        kind = HELD_UP
    else:
        kind = AHEAD if other.heading == move else ONCOMING if other.heading == OPPOSITE[move] else CROSSING
    return len(policy.frozen) - NEIGHBOURS + kind
