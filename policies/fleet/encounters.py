"""What a move meets at the next cell: the robot that stands there, and the rivals that are heading for it.

Robots announce a move, and how firm it is. They choose in turn, so the later ones see firmer announcements.
"""

import numpy as np

from policies.fleet.state import Policy
from warehouse.compiled import helper
from warehouse.floor import MOVES, OPPOSITE, WAIT
from warehouse.state import PARKED, Robot, World

OPEN_TO_CHANGE, SET, CHOSEN = 1, 2, 3
NOBODY_THERE, PARKED_THERE, STOPPED_THERE = range(3)  # other intents are firmness * MOVES + move
WAITING_THERE = 12
OCCUPANT_KINDS, RIVAL_KINDS = 13, 7
ENCOUNTERS = OCCUPANT_KINDS * RIVAL_KINDS  # kind 0 meets nobody


def _occupant_kind(intent: int, move: int) -> int:
    """By firmness, and whether it is going the same way, coming this way or crossing."""
    firmness, its_move = divmod(intent, MOVES)
    if not firmness:
        return min(intent, STOPPED_THERE)
    if its_move == WAIT:
        return WAITING_THERE
    return 3 * firmness + (0 if its_move == move else 1 if its_move == OPPOSITE[move] else 2)


def _rival_kind(entering: int, move: int) -> int:
    """The firmest rival, and whether it comes head-on."""
    rivals = [(entering >> 2 * (way - 1) & 3, way == OPPOSITE[move]) for way in range(1, MOVES) if way != move]
    firmness, head_on = max(rivals)
    return 2 * firmness - 1 + head_on if firmness else 0


_OCCUPANTS = np.array([[_occupant_kind(i, m) * RIVAL_KINDS for m in range(MOVES)] for i in range(4 * MOVES)], np.uint8)
_RIVALS = np.array([[_rival_kind(entering, move) for move in range(MOVES)] for entering in range(256)], np.uint8)
_OCCUPANTS[:, WAIT] = _RIVALS[:, WAIT] = 0


@helper
def kind(world: World, policy: Policy, onto: int, move: int) -> int:
    return int(_OCCUPANTS[policy.intents[world.occupant[onto]], move] + _RIVALS[policy.entering[onto], move])


@helper
def forget(policy: Policy) -> None:
    for index in range(len(policy.steps)):
        policy.entering[policy.steps[index].heading_for] = 0


@helper
def announce_standing(policy: Policy, robot: Robot) -> None:
    policy.intents[robot.index] = PARKED_THERE if robot.mode == PARKED else STOPPED_THERE


@helper
def announce(world: World, policy: Policy, robot: Robot, move: int, firmness: int) -> None:
    onto = world.next_cell[robot.cell, move]
    policy.intents[robot.index], policy.steps[robot.index].heading_for = firmness * MOVES + move, onto
    policy.entering[onto] |= _bits(move, firmness)


@helper
def announce_choice(world: World, policy: Policy, robot: Robot, move: int) -> None:
    policy.entering[policy.steps[robot.index].heading_for] &= ~_bits(policy.intents[robot.index] % MOVES, CHOSEN)
    announce(world, policy, robot, move, CHOSEN)


@helper
def _bits(move: int, firmness: int) -> int:
    """Waiting enters nothing, and is shifted out."""
    return firmness << 2 * move >> 2
