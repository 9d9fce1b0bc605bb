"""`lanes` values: a learned cost for each move from each cell, shared between all targets.

    Q(cell, target, move) = -(lane cost + zone penalty + distance on from the next cell + cost of the encounter)

The weights are the negated costs: first one for each cell and move, then one for each kind of encounter.
"""

import numpy as np

from policies.fleet import encounters
from policies.fleet.encounters import ENCOUNTERS, OPEN_TO_CHANGE, SET
from policies.fleet.state import Policy, Step, Values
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
FIRST_ENCOUNTER_COST = 0.1  # in ticks
WAITING_MARGIN = 0.01  # in ticks: the least by which waiting is worse than the best move


def first_weights(site: Site, tick_cost: float) -> Floats:
    costs = np.where(site.floor.marked("C")[site.floor.next_cell], CHARGER_COST, 1.0)
    costs[:, WAIT] = 1.0
    return np.asarray(-tick_cost * np.append(costs, np.where(np.arange(ENCOUNTERS) > 0, FIRST_ENCOUNTER_COST, 0.0)))


def keep_in_range(weights: Floats, tick_cost: float) -> None:
    """Clip the lane and encounter costs, in place."""
    np.minimum(weights[:-ENCOUNTERS], -LEAST_COST * tick_cost, out=weights[:-ENCOUNTERS])
    np.clip(weights[-ENCOUNTERS:], -MOST_ENCOUNTER_COST * tick_cost, 0, out=weights[-ENCOUNTERS:])


def lane_costs(weights: Floats) -> Floats:
    """The cost of each move, as [cell, move]."""
    return -weights[:-ENCOUNTERS].reshape(-1, MOVES)


@helper
def survey(world: World, policy: Policy) -> None:
    """Before any robot chooses, announce the move that each would make on an empty floor."""
    encounters.forget(policy)
    for robot in world.robots:
        if robot.mode != DRIVING:
            encounters.announce_standing(policy, robot)
            continue
        distance = policy.routes.distance[row_for(policy.routes, robot.target)]
        best, least, second = WAIT, np.float32(np.inf), np.float32(np.inf)
        for move in range(1, MOVES):
            cost = policy.routes.cost[robot.cell, move] + distance[world.next_cell[robot.cell, move]]
            best = move if cost < least else best
            second = min(second, max(cost, least))
            least = min(cost, least)
        has_no_choice = second - least > policy.settings[0].tick_cost
        encounters.announce(world, policy, robot, best, SET if has_no_choice else OPEN_TO_CHANGE)


@helper
def values(world: World, policy: Policy, robot: Robot, target: int) -> Values:
    distance = policy.routes.distance[row_for(policy.routes, target)]
    north = _value(world, policy, distance, robot.cell, NORTH)
    east = _value(world, policy, distance, robot.cell, EAST)
    south = _value(world, policy, distance, robot.cell, SOUTH)
    west = _value(world, policy, distance, robot.cell, WEST)
    # Waiting is never the first choice: the robot in the way may be waiting too.
    best = max(north, east, south, west)
    waiting = -np.float64(policy.routes.cost[robot.cell, WAIT]) - distance[robot.cell]
    waiting = min(waiting, best - WAITING_MARGIN * policy.settings[0].tick_cost) if best > -np.inf else 0.0
    return waiting, north, east, south, west


@helper
def describe(world: World, policy: Policy, robot: Robot, move: int, step: Step) -> None:
    """Note which weights make up the value of this move, and what is added to them."""
    onto = world.next_cell[robot.cell, move]
    encounter = encounters.kind(world, policy, onto, move)
    step.weight = robot.cell * MOVES + move
    step.shared_weight = len(policy.frozen) - ENCOUNTERS + encounter if encounter else NONE
    step.fixed_value = -policy.routes.distance[row_for(policy.routes, robot.target), onto]
    step.fixed_value -= policy.rewards.zone * step.off_route


@helper
def blame(world: World, policy: Policy, robot: Robot, step: Step) -> None:
    """Charge what a traffic veto cost this robot to the one that caused it too.

    Robots that count only their own delays settle on lanes that are worse for the fleet.
    """
    cell = step.weight // MOVES
    wanted = world.next_cell[cell, robot.proposed]
    culprit = world.occupant[cell]
    if culprit in (NONE, robot.index):
        culprit = world.occupant[wanted]
    if culprit not in (NONE, robot.index):
        distance = policy.routes.distance[row_for(policy.routes, step.target)]
        setback = min(max(distance[robot.cell] - distance[wanted], 0.0), MOST_BLAME * policy.settings[0].tick_cost)
        policy.steps[culprit].reward -= setback + policy.rewards.veto


@helper
def _value(world: World, policy: Policy, distance: Floats, cell: int, move: int) -> float:
    """An illegal move needs no branch: NONE indexes the last cell, and the move's cost is infinite."""
    onto = world.next_cell[cell, move]
    encounter = policy.frozen[len(policy.frozen) - ENCOUNTERS + encounters.kind(world, policy, onto, move)]
    return float(encounter - policy.routes.cost[cell, move] - distance[onto])
