"""What code from outside is shown of a shift. It is all copies, so writing to it changes nothing."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from policies.fleet.catalogue import Rewards
from policies.rewards import Events
from warehouse.arrays import NONE, Bools, Floats, Ints
from warehouse.floor import Floor
from warehouse.model import Warehouse
from warehouse.routes import distances_to
from warehouse.state import AGENT, BATTERY_VETO, DRIVING, TRAFFIC_VETO, VETO_NAMES
from warehouse.zones import Layout


@dataclass(frozen=True, eq=False)
class View:
    """The fleet before a tick. Moves are 0 wait, 1 north, 2 east, 3 south, 4 west; -1 means no cell or no robot."""

    tick: int
    driving: Bools  # [robot] it is asked to move; the scores of the others are ignored
    cell: Ints  # [robot]
    target: Ints  # [robot] the cell that the dispatcher has sent it to
    battery: Floats  # [robot] as a share of a full one
    loaded: Bools  # [robot]
    next_cell: Ints  # [robot, move]
    legal: Bools  # [robot, move]
    unsafe: Bools  # [robot, move] it may end in a zone that is closed or closing, or lingers in one
    distance: Floats  # [robot, move] safe moves from the next cell to the target; inf with no way or no target
    occupant: Ints  # [robot, move] the other robot on the next cell
    closed: Bools  # [cell]
    floor: Floor  # rows, x[cell], y[cell], cell_at[y, x], next_cell[cell, move], picks, drops, chargers
    rng: np.random.Generator  # follows from the study's seed

    def features(self) -> Floats:
        """[robot, feature] The fleet environment's observations, so that a policy trained there can run in a study."""
        floor, target = self.floor, np.where(self.target == NONE, self.cell, self.target)
        axes = (floor.x, max(floor.width - 1, 1)), (floor.y, max(floor.height - 1, 1))
        places = [along[cell] / size for cell in (self.cell, target) for along, size in axes]
        by_move = self.distance < self.distance[:, :1], self.unsafe, self.occupant != NONE
        return np.column_stack([*places, self.battery, self.loaded, self.driving, *by_move]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What came of a tick. Each array is [robot]."""

    counts: Bools  # the agent was driving, so this says something about its move
    move: Ints  # the one that was proposed, exploration included
    reward: Floats
    terminated: Bools  # it reached its target or was stranded: do not bootstrap
    veto: list[str]  # "", "zone", "battery" or "traffic"
    violations: Ints


class Observer:
    def __init__(self, warehouse: Warehouse, floor: Floor, rng: np.random.Generator) -> None:
        """`floor` is the one to hand out: see `copy_of`."""
        self._warehouse, self._floor, self._rng = warehouse, floor, rng
        self._layout: Layout | None = None
        self._closed = np.zeros(0, bool)

    def view(self) -> View:
        warehouse, world = self._warehouse, self._warehouse.world
        robots, layout = world.robots, self._current_layout()
        cell, target = robots["cell"].copy(), robots["target"].copy()
        next_cell = world.next_cell[cell]
        legal = next_cell != NONE
        distance = np.full(next_cell.shape, np.inf)
        for index, goal in enumerate(target.tolist()):
            if goal != NONE:
                distance[index] = distances_to(world.routes, goal)[next_cell[index]]
        distance[~legal] = np.inf
        return View(
            tick=warehouse.totals.tick,
            driving=robots["mode"] == DRIVING,
            cell=cell,
            target=target,
            battery=robots["battery_wh"] / warehouse.site.fleet.battery_wh,
            loaded=robots["loaded"].copy(),
            next_cell=next_cell,
            legal=legal,
            unsafe=layout.off_route[cell] & legal,
            distance=distance,
            occupant=np.where(legal & (next_cell != cell[:, None]), world.occupant[next_cell], NONE),
            closed=self._closed,
            floor=self._floor,
            rng=self._rng,
        )

    def _current_layout(self) -> Layout:
        layout = self._warehouse.site.schedule.layout(self._warehouse.dispatcher.phase)
        if layout is not self._layout:
            self._layout, self._closed = layout, _read_only(layout.closed.copy())
        return layout

    def before_tick(self) -> tuple[Any, Layout]:
        return self._warehouse.world.robots.copy(), self._current_layout()

    def outcome(self, before_tick: tuple[Any, Layout], rewards: Rewards) -> Outcome:
        """The same rewards as the built-in `table` agents get."""
        (before, layout), now = before_tick, self._warehouse.world.robots
        driving = before["mode"] == DRIVING
        arrived, stranded = driving & (now["cell"] == before["target"]), driving & (now["battery_wh"] == 0)
        zone = layout.off_route[before["cell"], now["proposed"]] | layout.closed[now["cell"]]
        events = Events(driving, now["drawn_wh"], zone, now["veto"] == TRAFFIC_VETO, arrived, stranded)
        return Outcome(
            counts=driving & (now["driver"] == AGENT) & (now["veto"] != BATTERY_VETO),
            move=now["proposed"].copy(),
            reward=np.where(driving, events.reward(rewards), 0.0),
            terminated=arrived | stranded,
            veto=[VETO_NAMES[veto] for veto in now["veto"].tolist()],
            violations=now["violations"].copy(),
        )


def copy_of(floor: Floor) -> Floor:
    copy = deepcopy(floor)
    for value in vars(copy).values():
        if isinstance(value, np.ndarray):
            _read_only(value)
    return copy


def _read_only(array: Any) -> Any:
    array.flags.writeable = False
    return array
