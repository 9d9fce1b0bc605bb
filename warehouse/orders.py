"""The orders of one shift."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from warehouse.arrays import NONE
from warehouse.backlog import Backlog
from warehouse.demand import Arrivals, Demand, Poisson, Replay, Saturated, usable_picks
from warehouse.floor import Floor
from warehouse.site import Site
from warehouse.streams import ShiftKey


@dataclass(slots=True)
class Order:
    number: int
    created_s: float
    pick: int
    drop: int
    robot: int = NONE
    picked_s: float | None = None
    delivered_s: float | None = None


class OrderBook:
    def __init__(self, site: Site, demand: Demand | Arrivals, key: ShiftKey, window: int) -> None:
        """`window` counts this shift among all that take turns at the windows of a log."""
        self.orders: list[Order] = []
        self.open = Backlog()
        self.saturated = isinstance(demand, Saturated)
        self.arrivals = _arrivals(site, demand, key, window)
        self._jobs = _endless_jobs(site.floor, key.generator("orders")) if self.saturated else iter(())
        self._has_choice_of_pick = len(usable_picks(site.floor)) > 1

    def create(self, created_s: float, pick: int, drop: int) -> Order:
        order = Order(len(self.orders), created_s, pick, drop)
        self.orders.append(order)
        return order

    def give_back(self, order: Order) -> None:
        order.robot = NONE
        self.open.add(order)

    def job_for(self, cell: int) -> tuple[int, int]:
        """Under saturated demand, the pick and drop for a robot that stands on this cell."""
        job = next(self._jobs)
        while job[0] == cell and self._has_choice_of_pick:
            job = next(self._jobs)
        return job


def _arrivals(site: Site, demand: Demand | Arrivals, key: ShiftKey, window: int) -> Arrivals:
    if isinstance(demand, Arrivals):
        return demand
    if isinstance(demand, Poisson):
        return demand.draw(site.floor, site.duration_s, key.generator("orders"))
    if isinstance(demand, Replay):
        round_number, place = divmod(window, len(demand.window_sizes))
        shuffled = key._replace(seed=0, shift=round_number).generator("windows").permutation(len(demand.window_sizes))
        return demand.window(shuffled[place])
    return Arrivals(np.empty(0), np.empty(0, int), np.empty(0, int))


def _endless_jobs(floor: Floor, generator: np.random.Generator) -> Iterator[tuple[int, int]]:
    while True:
        picks, drops = Saturated().draw_jobs(floor, 1024, generator)
        yield from zip(picks.tolist(), drops.tolist(), strict=True)


def first_tick(created_s: float, tick_s: float) -> int:
    """The first tick at which an order exists."""
    return math.ceil(created_s / tick_s - 1e-9)
