"""Why orders run late: where the fleet's time goes while it is behind."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from warehouse.arrays import NONE
from warehouse.floor import WAIT
from warehouse.model import Process, Warehouse
from warehouse.orders import Order
from warehouse.routes import distances_to
from warehouse.state import DOWN, DRIVING, HANDLING, PARKED, TRAFFIC_VETO, Robot

FLEET = "fleet"
DISTANCE = "distance"
CHARGERS = "chargers"
STATION = "station"
LANE = "lane"
CLOSURE = "closure"
BREAKDOWN = "breakdown"
STRANDING = "stranding"

LEAST_INTERVAL_S = 30.0
# The share of the fleet's time that something must take to be the limit. A busy fleet always meets some traffic.
LEAST_LOSS = {CHARGERS: 0.1, LANE: 0.25, CLOSURE: 0.1, BREAKDOWN: 0.1, STRANDING: 0.1}
BUSY_STATION = 0.7  # the share of time in use at which a station, and not the lane to it, makes the queue


class Bottleneck(NamedTuple):
    kind: str
    cell: int = NONE  # the station, or the worst place in the lane


class Sample(NamedTuple):
    """The fleet at a moment when it was behind."""

    at_s: float
    robots: Counter[str]  # by what each was losing its time to
    held_up_at: list[int]
    handling_at: list[int]


class BottleneckWatch:
    """Looks at the fleet now and then, and keeps what it sees while an order is over halfway to its deadline."""

    def __init__(self, warehouse: Warehouse, deadline_s: float) -> None:
        self._warehouse = warehouse
        self._behind_s = deadline_s / 2
        self._samples: list[Sample] = []
        warehouse.env.process(self._watch())

    def bottleneck(self, from_s: float = 0.0, to_s: float = np.inf) -> Bottleneck | None:
        """What cost most in this time, or None if the fleet was not seen to be behind."""
        samples = [sample for sample in self._samples if from_s <= sample.at_s <= to_s]
        if not samples:
            return None
        robots: Counter[str] = sum((sample.robots for sample in samples), Counter())
        losses = [kind for kind, least in LEAST_LOSS.items() if robots[kind] >= least * robots.total()]
        kind = max(losses or (FLEET, DISTANCE), key=robots.__getitem__)
        if kind != LANE:
            return Bottleneck(kind)
        in_use = Counter(cell for sample in samples for cell in sample.handling_at)
        for cell, count in in_use.most_common(1):
            if count >= BUSY_STATION * len(samples):
                return Bottleneck(STATION, cell)
        held_up = Counter(cell for sample in samples for cell in sample.held_up_at)
        return Bottleneck(LANE, held_up.most_common()[0][0])

    def _watch(self) -> Process:
        env = self._warehouse.env
        fleet = self._warehouse.site.fleet
        orders = self._warehouse.book.orders
        interval = max(1, fleet.ticks(max(self._behind_s, LEAST_INTERVAL_S)))
        oldest = 0
        while True:
            yield env.timeout(interval)
            while oldest < len(orders) and orders[oldest].delivered_s is not None:
                oldest += 1
            now_s = env.now * fleet.tick_s
            if oldest < len(orders) and now_s - orders[oldest].created_s > self._behind_s:
                self._samples.append(self._sample(now_s, orders[oldest]))

    def _sample(self, now_s: float, oldest: Order) -> Sample:
        robots = self._warehouse.robots
        if obstacle := self._obstacle_to(oldest):
            return Sample(now_s, Counter({obstacle: len(robots)}), [], [])
        down = next((robot for robot in robots if robot.mode == DOWN), None)
        losses = [self._loss(robot, down) for robot in robots]
        return Sample(
            now_s,
            Counter(losses),
            held_up_at=[robot.cell for robot, loss in zip(robots, losses, strict=True) if loss == LANE],
            handling_at=[robot.cell for robot in robots if robot.mode == HANDLING],
        )

    def _obstacle_to(self, order: Order) -> str | None:
        """What keeps this order from going on at all."""
        carrier = None if order.robot == NONE else self._warehouse.robots[order.robot]
        if carrier and carrier.mode == DOWN:
            return _why_down(carrier)
        if carrier and carrier.loaded:
            return CLOSURE if self._is_cut_off([carrier.cell], order.drop) else None
        fleet_cells = [robot.cell for robot in self._warehouse.robots]
        is_cut_off = self._is_cut_off(fleet_cells, order.pick) or self._is_cut_off([order.pick], order.drop)
        return CLOSURE if is_cut_off else None

    def _is_cut_off(self, starts: list[int], target: int) -> bool:
        world = self._warehouse.world
        return bool(world.barred[target] or np.isinf(distances_to(world.routes, target)[starts]).all())

    def _loss(self, robot: Robot, down: Robot | None) -> str:
        """`down` is any robot that is out of service, which is then taken to be what holds the others up."""
        are_orders_queued = bool(self._warehouse.book.open)
        if robot.mode == DOWN:
            return _why_down(robot)
        if robot.needs_charge:
            return CHARGERS
        if robot.order == NONE and robot.mode == PARKED and are_orders_queued:
            return CHARGERS  # it is free, and has too little charge for any of them
        if robot.order != NONE and robot.mode == DRIVING and (robot.veto == TRAFFIC_VETO or robot.last_move == WAIT):
            return _why_down(down) if down else LANE
        return FLEET if are_orders_queued else DISTANCE


def _why_down(robot: Robot) -> str:
    return BREAKDOWN if robot.broken else STRANDING
