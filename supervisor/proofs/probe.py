"""Every outcome of one tick for a lone robot, from the supervisor's own decision and the world's own movement."""

from itertools import permutations
from typing import NamedTuple

import numpy as np

from supervisor.decide import supervise
from supervisor.state import Supervisor, Watch, new_supervisor
from warehouse import motion
from warehouse.arrays import NONE, Floats, Ints
from warehouse.compiled import kernel
from warehouse.floor import MOVES, WAIT
from warehouse.routes import new_routes
from warehouse.site import Site
from warehouse.state import DRIVING, PARKED, Robot, World, apply_layout, new_world
from warehouse.zones import Layout

RANKINGS = np.array(list(permutations(range(MOVES))), np.float64)


class Outcomes(NamedTuple):
    """Each array is [cell, whether the move failed, the way that the robot really went], NONE where it cannot."""

    lands_on: Ints
    proposed: Ints  # an example of what leads there
    commanded: Ints


class Probe:
    def __init__(self, site: Site) -> None:
        floor, fleet = site.floor, site.fleet
        self._world = new_world(site, new_routes(floor, 1), np.array([0]), np.ones(1), np.zeros(1, np.uint64))
        supervisor = new_supervisor(site, new_routes(floor, 1), enforcing=True)
        self._supervisor = supervisor._replace(by_seniority=np.zeros(1, np.int32), by_priority=np.zeros(1, np.int32))
        mishaps = [motion.STALL] * bool(fleet.stall or fleet.drift)
        mishaps += [motion.DRIFT_LEFT, motion.DRIFT_RIGHT] * bool(fleet.drift)
        self._mishaps = np.array([motion.AS_COMMANDED, *mishaps])

    def outcomes(self, layout: Layout, targets: Ints, recalled: bool) -> Outcomes:
        """`targets` holds the robot's target when it is on each cell; with NONE it is parked."""
        apply_layout(self._world, layout)
        found = Outcomes(*np.full((3, len(targets), 2, MOVES), NONE, np.int32))
        targets = targets.astype(np.int64)
        _try_all(self._world, self._supervisor, RANKINGS, self._mishaps, targets.argsort(), targets, recalled, found)
        return found


@kernel
def _try_all(
    world: World,
    supervisor: Supervisor,
    rankings: Floats,
    mishaps: Ints,
    cells: Ints,
    targets: Ints,
    recalled: bool,
    found: Outcomes,
) -> None:
    robot: Robot = world.robots[0]
    watch: Watch = supervisor.watches[0]
    for cell in cells:
        for ranking in range(0 if recalled else -1, len(rankings)):  # -1: it is parked, and ranks nothing
            for mishap in mishaps:
                world.occupant[robot.cell] = NONE
                world.occupant[cell], robot.cell, robot.target = 0, cell, targets[cell]
                robot.mode, robot.leg = PARKED if robot.target == NONE or ranking < 0 else DRIVING, robot.leg + 1
                robot.needs_charge = watch.recalled = recalled
                supervise(world, supervisor, rankings[max(ranking, 0) :])
                command, robot.mishap = robot.command, mishap
                motion.move(world)
                case = cell, int(command != WAIT and mishap != motion.AS_COMMANDED), robot.last_move
                found.lands_on[case], found.proposed[case], found.commanded[case] = robot.cell, robot.proposed, command
