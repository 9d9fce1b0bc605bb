"""What the world's own rules do to a robot that has the floor to itself, found by trying them."""

from functools import cached_property

import numpy as np

from supervisor.state import Status, new_supervisor
from supervisor.zones.rule import forbidden
from warehouse import motion
from warehouse.arrays import NONE, Bools, Floats, Ints, views
from warehouse.floor import EAST, MOVES, WAIT
from warehouse.routes import new_routes
from warehouse.site import Site
from warehouse.state import Physics, Robot, Totals, new_world
from warehouse.zones import Layout


class LoneRobot:
    def __init__(self, site: Site) -> None:
        self._site, fleet = site, site.fleet
        self._routes = new_routes(site.floor, 0)
        world = new_world(site, self._routes, np.array([0]), np.array([fleet.battery_wh]), np.zeros(1, np.uint64))
        # As plain Python, the rules need records whose fields are attributes.
        records = {"robots": Robot, "physics": Physics, "totals": Totals}
        self._world = world._replace(**{name: views(kind, getattr(world, name)) for name, kind in records.items()})  # type: ignore[arg-type]
        self._robot: Robot = self._world.robots[0]
        chances = {
            motion.AS_COMMANDED: 1 - fleet.stall - fleet.drift,
            motion.STALL: fleet.stall,
            motion.DRIFT_LEFT: fleet.drift / 2,
            motion.DRIFT_RIGHT: fleet.drift / 2,
        }
        self._mishaps = [mishap for mishap, chance in chances.items() if chance > 0]
        self.mishap_chances = np.array([chances[mishap] for mishap in self._mishaps])

    @cached_property
    def lands_on(self) -> Ints:
        """[cell, move, mishap] A move that is not legal is a wait."""
        next_cell = self._site.floor.next_cell
        # Alone, a robot's heading depends only on which moves are open to it, so one cell of each kind will do.
        kinds = (next_cell != NONE) @ (1 << np.arange(MOVES))
        _, examples, kind = np.unique(kinds, return_index=True, return_inverse=True)
        headings = np.array(
            [[[self._heading(c, move, mishap) for mishap in self._mishaps] for move in range(MOVES)] for c in examples]
        )
        return np.asarray(next_cell[np.arange(len(next_cell))[:, None, None], headings[kind]])

    def _heading(self, cell: int, move: int, mishap: int) -> int:
        world, robot = self._world, self._robot
        world.occupant[robot.cell], world.occupant[cell] = NONE, 0
        robot.cell, robot.mishap = cell, mishap
        robot.command = move if world.next_cell[cell, move] != NONE else WAIT
        motion.move(world)
        return robot.last_move

    def energy(self, batteries_wh: Floats) -> tuple[Floats, Floats]:
        """The battery after a tick, and the energy drawn in it: each [battery, loaded, moved, on a charger]."""
        world, robot = self._world, self._robot
        after, drawn = np.zeros((2, len(batteries_wh), 2, 2, 2))
        was_charger = world.is_charger[robot.cell]
        for case in np.ndindex(after.shape):
            battery, loaded, moved, world.is_charger[robot.cell] = case
            if batteries_wh[battery]:
                robot.battery_wh, robot.loaded = batteries_wh.item(battery), bool(loaded)
                robot.last_move, world.totals[0].calls = EAST if moved else WAIT, 0
                motion.spend_tick(world)
                after[case], drawn[case] = robot.battery_wh, robot.drawn_wh
        world.is_charger[robot.cell] = was_charger
        return after, drawn

    def refused(self, layout: Layout) -> Bools:
        """[cell, move] The legal moves that the supervisor's zone rule vetoes."""
        supervisor = new_supervisor(self._site, self._routes, enforcing=True)
        supervisor = supervisor._replace(status=views(Status, supervisor.status))  # type: ignore[arg-type]
        world, legal = self._world._replace(unsafe=layout.unsafe), self._site.floor.next_cell != NONE
        refused = np.zeros(legal.shape, bool)
        for cell, move in np.argwhere(legal).tolist():
            refused[cell, move] = forbidden(world, supervisor, cell, move)
        return refused
