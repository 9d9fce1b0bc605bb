"""`table` values: the textbook form, with an entry for each cell, target, load, battery band and move."""

from policies.fleet.baselines import random_values
from policies.fleet.catalogue import BATTERY_BANDS
from policies.fleet.state import Policy, Step, Values
from warehouse.arrays import NONE
from warehouse.compiled import helper
from warehouse.floor import MOVES
from warehouse.state import Robot, World


@helper
def values(world: World, policy: Policy, robot: Robot, target: int) -> Values:
    q = policy.frozen[_first_entry(world, policy, robot, target) :]
    legal = random_values(world, robot.cell)
    return q[0] + legal[0], q[1] + legal[1], q[2] + legal[2], q[3] + legal[3], q[4] + legal[4]


@helper
def describe(world: World, policy: Policy, robot: Robot, move: int, step: Step) -> None:
    """Note which weight is the value of this move."""
    step.weight = _first_entry(world, policy, robot, robot.target) + move
    step.shared_weight, step.fixed_value = NONE, 0.0


@helper
def _first_entry(world: World, policy: Policy, robot: Robot, target: int) -> int:
    band = min(int(BATTERY_BANDS * robot.battery_wh / world.physics[0].battery_wh), BATTERY_BANDS - 1)
    trip: int = robot.cell * policy.settings[0].targets + policy.target_slot[target]
    return ((trip * 2 + robot.loaded) * BATTERY_BANDS + band) * MOVES
