"""`lanes` values: a learned cost for each move from each cell, shared between all targets.

    Q(cell, target, move) = -(lane cost + zone penalty + distance on from the next cell + cost of the encounter)

The weights are the negated costs: first one for each cell and move, then one for each kind of encounter.
"""

import numpy as np

from policies.fleet import encounters
from policies.fleet.encounters import ENCOUNTERS, OPEN_TO_CHANGE, SET
from policies.fleet.state import Policy, Settings, Step, Values
from warehouse.arrays import NONE, Floats
from warehouse.compiled import helper
from warehouse.floor import EAST, MOVES, NORTH, SOUTH, WAIT, WEST
from warehouse.routes import row_for
from warehouse.site import Site
from warehouse.state import DRIVING, Robot, World

LEAST_COST = 0.2  # in ticks; positive costs keep routes free of loops
MOST_ENCOUNTER_COST = 1.9  # in ticks; less than stepping back and forth, or a robot would never push another
CHARGER_COST = 3.0  # in ticks, to begin with: a charger that is free in training may be taken for an hour
MOST_BLAME = 4.0  # in ticks


def first_weights(site: Site, tick_cost: float) -> Floats:
    floor = site.floor
    costs = np.where(floor.marked("C")[floor.next_cell], CHARGER_COST, 1.0)
    costs[:, WAIT] = 1.0
    return np.append(costs.ravel(), 0.1 * (np.arange(ENCOUNTERS) > 0)).astype(np.float64) * -tick_cost


def keep_in_range(weights: Floats, tick_cost: float) -> None:
    np.minimum(weights[:-ENCOUNTERS], -LEAST_COST * tick_cost, out=weights[:-ENCOUNTERS])
    np.clip(weights[-ENCOUNTERS:], -MOST_ENCOUNTER_COST * tick_cost, 0, out=weights[-ENCOUNTERS:])


def lane_costs(weights: Floats) -> Floats:
    """[cell, move]"""
    return -weights[:-ENCOUNTERS].reshape(-1, MOVES)


@helper
def survey(world: World, policy: Policy) -> None:
    """Before any robot chooses, announce the move that each would make on an empty floor."""
    encounters.forget(policy)
    for index in range(len(world.robots)):
        robot: Robot = world.robots[index]
        if robot.mode != DRIVING:
            encounters.announce_standing(policy, robot)
            continue
        distance = policy.routes.distance[row_for(policy.routes, robot.target)]
        best, least, second = WAIT, np.float32(np.inf), np.float32(np.inf)
        for move in range(1, MOVES):
            cost = policy.routes.cost[robot.cell, move] + distance[world.next_cell[robot.cell, move]]
            best, least, second = move if cost < least else best, min(cost, least), min(second, max(cost, least))
        has_no_choice = second - least > policy.settings[0].tick_cost
        encounters.announce(world, policy, robot, best, SET if has_no_choice else OPEN_TO_CHANGE)


@helper
def values(world: World, policy: Policy, robot: Robot, target: int) -> Values:
    distance = policy.routes.distance[row_for(policy.routes, target)]
    north, east = _value(world, policy, distance, robot.cell, NORTH), _value(world, policy, distance, robot.cell, EAST)
    south, west = _value(world, policy, distance, robot.cell, SOUTH), _value(world, policy, distance, robot.cell, WEST)
    # Waiting is never the first choice: the robot in the way may be waiting too.
    best = max(north, east, south, west)
    waiting = -np.float64(policy.routes.cost[robot.cell, WAIT]) - distance[robot.cell]
    waiting = min(waiting, best - 0.01 * policy.settings[0].tick_cost) if best > -np.inf else 0.0
    return waiting, north, east, south, west


@helper
def describe(world: World, policy: Policy, robot: Robot, move: int, step: Step) -> None:
    """Note which weights make up the value of this move, and what is added to them."""
    onto = world.next_cell[robot.cell, move]
    encounter = encounters.kind(world, policy, onto, move)
    step.weight = robot.cell * MOVES + move
    step.shared_weight = len(policy.frozen) - ENCOUNTERS + encounter if encounter else NONE
    step.given = -policy.routes.distance[row_for(policy.routes, robot.target), onto]
    step.given -= policy.settings[0].zone * step.penalised


@helper
def blame(world: World, policy: Policy, robot: Robot, step: Step) -> None:
    """Charge what a traffic veto cost this robot to the one that caused it too.

    Robots that count only their own delays settle on lanes that are worse for the fleet.
    """
    settings: Settings = policy.settings[0]
    cell = step.weight // MOVES
    wanted = world.next_cell[cell, robot.proposed]
    culprit = world.occupant[cell]
    if culprit in (NONE, robot.index):
        culprit = world.occupant[wanted]
    if culprit not in (NONE, robot.index):
        distance = policy.routes.distance[row_for(policy.routes, step.target)]
        setback = min(max(distance[robot.cell] - distance[wanted], 0.0), MOST_BLAME * settings.tick_cost)
        policy.steps[culprit].reward -= setback + settings.veto


@helper
def _value(world: World, policy: Policy, distance: Floats, cell: int, move: int) -> float:
    """An illegal move needs no branch: NONE indexes the last cell, and the move's cost is infinite."""
    onto = world.next_cell[cell, move]
    encounter = policy.frozen[len(policy.frozen) - ENCOUNTERS + encounters.kind(world, policy, onto, move)]
    return float(encounter - policy.routes.cost[cell, move] - distance[onto])
