"""The dispatcher's choices about charging: who goes, to which charger, and who makes way."""

import math
from collections.abc import Callable, Iterable
from operator import attrgetter

import simpy

from warehouse.arrays import NONE
from warehouse.chargers import Chargers
from warehouse.orders import Order
from warehouse.site import Site
from warehouse.state import CHARGING, Robot

battery_of = attrgetter("battery_wh")


class Charging:
    """It sends no robot anywhere: the dispatcher acts on its answers."""

    def __init__(self, env: simpy.Environment, site: Site, chargers: Chargers, robots: list[Robot]) -> None:
        self._env = env
        self._chargers = chargers
        self._robots = robots
        fleet = site.fleet
        self.low_wh = fleet.charge_below * fleet.battery_wh if chargers.cells else 0.0
        self.very_low_wh = self.low_wh / 2
        self._clear_lead_wh = self.low_wh / 2
        self._charged_wh = fleet.charge_to * fleet.battery_wh
        self._owed_wh: dict[int, float] = {}  # by robot: the dispatcher does not end its charge short of this
        self._charges_for: dict[int, Order] = {}  # by robot

        self.very_low_may_work = False
        # What a robot must hold as it leaves this charger for this pick and drop: infinite if no battery is enough.
        self.charge_for_job: Callable[[int, int, int], float] = lambda charger, pick, drop: 0.0

    def work_down_to(self, reserve_wh: float) -> None:
        """Let very low robots work, as a supervisor will stop them. A large reserve lifts both levels clear of it."""
        self.very_low_may_work = True
        if reserve_wh + self._clear_lead_wh < self._charged_wh:
            self.low_wh = max(self.low_wh, reserve_wh + self._clear_lead_wh)
            self.very_low_wh = max(self.very_low_wh, reserve_wh + self._clear_lead_wh / 2)

    def next_level_wh(self, robot: Robot) -> float:
        """The charge below which a free robot is to be looked at again."""
        if robot.battery_wh >= self.low_wh:
            return self.low_wh
        return self.very_low_wh if robot.battery_wh >= self.very_low_wh else 0.0

    def goal_wh(self, robot: Robot) -> float:
        """The charge at which it leaves if nothing calls it away."""
        return max(self._charged_wh, self._owed_wh.get(robot.index, 0.0))

    def promise(self, robot: Robot, energy_wh: float) -> None:
        """The dispatcher will not end this robot's charge before it holds so much."""
        self._owed_wh[robot.index] = max(energy_wh, self._owed_wh.get(robot.index, 0.0))

    def is_owed_charge(self, robot: Robot) -> bool:
        return robot.battery_wh < self._owed_wh.get(robot.index, 0.0)

    def earmark(self, robot: Robot, order: Order) -> None:
        """Note that the robot charges for this order, so that no other does."""
        self._charges_for[robot.index] = order

    def is_provided_for(self, order: Order) -> bool:
        return any(earmarked is order for earmarked in self._charges_for.values())

    def forget(self, robot: Robot) -> None:
        self._owed_wh.pop(robot.index, None)
        self._charges_for.pop(robot.index, None)

    def able_to_leave(self) -> list[Robot]:
        """The robots that have had a worthwhile stay on a charger and are fit for work, fullest first."""
        now = self._env.now
        stayed = [self._robots[index] for index, tick in self._chargers.worthwhile_at.items() if tick <= now]
        return sorted(filter(self._is_fit, stayed), key=battery_of, reverse=True)

    def _is_fit(self, robot: Robot) -> bool:
        return robot.mode == CHARGING and robot.battery_wh >= self.very_low_wh and not self.is_owed_charge(robot)

    def charger_to_take_over(self, robot: Robot) -> int:
        """The nearest one whose robot can leave and is clearly fuller, or NONE."""
        clearly_more_wh = robot.battery_wh + self._clear_lead_wh
        held = [holder.charger for holder in self.able_to_leave() if holder.battery_wh >= clearly_more_wh]
        return self.nearest(robot, list(filter(self._chargers.in_service, held)))

    def nearest(self, robot: Robot, chargers: list[int]) -> int:
        """NONE if the robot can reach none of them."""
        moves, charger = self._chargers.nearest(robot, chargers)
        return charger if moves < math.inf else NONE

    def choose_for_job(self, pick: int, drop: int, free: Iterable[Robot]) -> tuple[Robot, int] | None:
        """The fullest robot that can charge for a job, and its charger: the one that it holds, or a vacant one."""
        choices = [
            (holder, charger)
            for charger, holder in self._chargers.holder.items()
            if not (holder.loaded or self._is_earmarked(holder)) and self.charge_for_job(charger, pick, drop) < math.inf
        ]
        if vacant := self.vacant_for_job(pick, drop):
            choices += [(robot, charger) for robot in free if (charger := self.nearest(robot, vacant)) != NONE]
        return max(choices, key=lambda choice: choice[0].battery_wh, default=None)

    def vacant_for_job(self, pick: int, drop: int) -> list[int]:
        return [charger for charger in self._chargers.vacant() if self.charge_for_job(charger, pick, drop) < math.inf]

    def _is_earmarked(self, robot: Robot) -> bool:
        order = self._charges_for.get(robot.index)
        return order is not None and order.robot == NONE
