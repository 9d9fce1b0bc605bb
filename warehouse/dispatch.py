"""The dispatcher: it chooses every robot's target, and never a move."""

import math
from collections.abc import Callable

import numpy as np
import simpy

from warehouse.arrays import NONE
from warehouse.chargers import Chargers
from warehouse.orders import Order, OrderBook
from warehouse.routes import distances_to
from warehouse.schedule import ALL_OPEN
from warehouse.site import Site
from warehouse.state import CHARGING, DOWN, DRIVING, HANDLING, PARKED, Robot, World

SATURATED_TRIES = 8  # orders offered to a free robot before it is left idle until something changes


def _drive(robot: Robot, target: int) -> None:
    if robot.mode != DRIVING or robot.target != target:
        robot.mode, robot.target = DRIVING, target
        robot.leg += 1


class Dispatcher:
    def __init__(
        self,
        env: simpy.Environment,
        site: Site,
        world: World,
        robots: list[Robot],
        book: OrderBook,
        start_handling: Callable[[Robot], None],
    ) -> None:
        self._env, self._site, self._world, self._robots, self._book = env, site, world, robots, book
        self._start_handling = start_handling
        self._cells = world.robots["cell"]
        self._homes = set(site.floor.homes.tolist())
        fleet = site.fleet
        self._low_wh = fleet.charge_below * fleet.battery_wh if len(site.floor.chargers) else 0.0
        self._charged_wh = fleet.charge_to * fleet.battery_wh
        self._free_since: dict[int, float] = {}  # by robot
        self._free_ticks = 0.0
        self._unsent: list[Robot] = []  # just freed: they go home unless an order comes first

        self.chargers = Chargers(env, site, world, robots)
        self.may_take: Callable[[Robot, int, int], bool] = lambda robot, pick, drop: True
        self.phase = ALL_OPEN
        self.has_work = True

    @property
    def busy_ticks(self) -> int:
        now = self._env.now
        free_ticks = self._free_ticks + sum(now - since for since in self._free_since.values())
        return int(len(self._robots) * now - free_ticks)

    def dispatch(self) -> None:
        """Hand out chargers and orders until nothing more can be."""
        while self.has_work:
            self.has_work = False
            if self.chargers.waiting_since:
                for robot in self.chargers.hand_out():
                    self.steer(robot)
            if self._book.open and self._free_since:
                self._give_out_open_orders()
            if self._book.saturated:
                for index in list(self._free_since):
                    self._make_order_for(self._robots[index])
            while self._unsent:
                robot = self._unsent.pop()
                if robot.index in self._free_since:
                    self._send(robot, robot.home)

    def steer(self, robot: Robot) -> None:
        """Set a robot on whatever it should do next. Call it after anything that could change the answer."""
        if robot.mode in (HANDLING, DOWN):
            return
        if robot.needs_charge:
            self._steer_to_charge(robot)
        elif robot.order != NONE:
            self._steer_to_station(robot, self._book.orders[robot.order])
        elif robot.battery_wh < self._low_wh:
            self.send_to_charge(robot)
        else:
            if robot.cell == robot.home and robot.home not in self._homes:
                robot.home = NONE  # without a home of its own it parks wherever it is left
            robot.low_wh = self._low_wh
            self._free_since.setdefault(robot.index, self._env.now)
            self._unsent.append(robot)
            self.has_work = True

    def send_to_charge(self, robot: Robot, until_wh: float = 0.0) -> None:
        """Queue a robot for a charger. It keeps a load, and gives back an order that it has not picked."""
        self._withdraw(robot)
        if not robot.needs_charge:
            robot.needs_charge, robot.waiting_cell, robot.high_wh = True, robot.home, self._charged_wh
            self.chargers.join_queue(robot)
        robot.high_wh = max(robot.high_wh, until_wh)
        self.steer(robot)

    def end_charge(self, robot: Robot) -> None:
        self.chargers.leave(robot)
        robot.needs_charge, robot.high_wh = False, math.inf
        self.has_work = True

    def stand_down(self, robot: Robot) -> None:
        """Take a broken or stranded robot out of service."""
        self._withdraw(robot)
        self.end_charge(robot)
        robot.mode, robot.target = DOWN, NONE

    def _withdraw(self, robot: Robot) -> None:
        self._make_busy(robot)
        if robot.order != NONE and not robot.loaded:
            self._book.give_back(self._book.orders[robot.order])
            robot.order = NONE
        self.has_work = True

    def _make_busy(self, robot: Robot) -> None:
        now = self._env.now
        self._free_ticks += now - self._free_since.pop(robot.index, now)
        robot.low_wh = 0.0

    def _steer_to_charge(self, robot: Robot) -> None:
        if robot.battery_wh >= robot.high_wh:
            self.end_charge(robot)
            self.steer(robot)
            return
        if robot.charger != NONE and not self._is_open(robot.cell, robot.charger):
            self.chargers.join_queue(robot)
            self.has_work = True
        self._send(robot, robot.waiting_cell if robot.charger == NONE else robot.charger)
        if robot.cell == robot.charger:
            robot.mode = CHARGING
            self.chargers.plug_in(robot)

    def _steer_to_station(self, robot: Robot, order: Order) -> None:
        station = order.drop if robot.loaded else order.pick
        if self.phase != ALL_OPEN and not (self._is_open(robot.cell, station) and self._is_open(station, order.drop)):
            if robot.loaded:
                self._send(robot, station)
            else:
                self._withdraw(robot)
                self.steer(robot)
        elif robot.cell == station and not robot.giving_way:
            self._start_handling(robot)
        else:
            _drive(robot, station)

    def _send(self, robot: Robot, target: int) -> None:
        """Where a closure is in the way, the robot waits: where it stands, or just outside the zone it is in."""
        if target == NONE or not self._is_open(robot.cell, target):
            target = NONE
            if self._world.barred[robot.cell]:
                target = int(self._site.schedule.layout(self.phase).exit_cell[robot.cell])
        if target in (NONE, robot.cell):
            robot.mode, robot.target = PARKED, target
        else:
            _drive(robot, target)

    def _is_open(self, start: int, target: int) -> bool:
        if self.phase == ALL_OPEN:
            return True
        return not self._world.barred[target] and distances_to(self._world.routes, target)[start] < math.inf

    def _give_out_open_orders(self) -> None:
        waiting, passed_over = self._book.open, []
        nobody_takes: set[tuple[int, int]] = set()
        while waiting and self._free_since:
            order = waiting.popleft()
            robot = None if (order.pick, order.drop) in nobody_takes else self._nearest_taker(order)
            if robot is None:
                nobody_takes.add((order.pick, order.drop))
                passed_over.append(order)
            else:
                self._assign(robot, order)
        waiting.extendleft(reversed(passed_over))

    def _nearest_taker(self, order: Order) -> Robot | None:
        if self._world.barred[order.pick] or not self._is_open(order.pick, order.drop):
            return None
        free = np.fromiter(self._free_since, np.intp)
        moves = distances_to(self._world.routes, order.pick)[self._cells[free]]
        for place in moves.argsort(kind="stable"):
            robot: Robot = self._robots[free[place]]
            if moves[place] < math.inf and self.may_take(robot, order.pick, order.drop):
                return robot
        return None

    def _make_order_for(self, robot: Robot) -> None:
        for _ in range(SATURATED_TRIES):
            pick, drop = self._book.job_for(robot.cell)
            if self._is_open(robot.cell, pick) and self._is_open(pick, drop) and self.may_take(robot, pick, drop):
                self._assign(robot, self._book.create(self._env.now * self._site.fleet.tick_s, pick, drop))
                return
            if robot.needs_charge:
                return

    def _assign(self, robot: Robot, order: Order) -> None:
        self._make_busy(robot)
        robot.order, order.robot = order.number, robot.index
        self._steer_to_station(robot, order)
