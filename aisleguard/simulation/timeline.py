"""How the queue, the batteries and the delay went over a long run, in equal parts of its time."""

import numpy as np

from warehouse.arrays import Floats, Ints
from warehouse.model import Process, Warehouse

PARTS = 48

# The columns of a timeline, each the worst of its part: orders not yet delivered, the longest delay of an order that
# came then, and at the part's end the fleet's mean charge and the lowest, as shares of a battery.
COLUMNS = ("queue", "delay_s", "battery", "lowest_battery")


class TimelineWatch:
    def __init__(self, warehouse: Warehouse, run_s: float) -> None:
        self._warehouse = warehouse
        self._ends_s = run_s * np.arange(1, PARTS + 1) / PARTS
        self._batteries: list[tuple[float, float]] = []
        warehouse.env.process(self._watch())

    def _watch(self) -> Process:
        env = self._warehouse.env
        fleet = self._warehouse.site.fleet
        for end_s in self._ends_s.tolist():
            yield env.timeout(fleet.ticks(end_s) - env.now)
            charge = self._warehouse.world.robots["battery_wh"] / fleet.battery_wh
            self._batteries.append((float(charge.mean()), float(charge.min())))

    def result(self, created_s: Floats, delays_s: Floats) -> Floats:
        """[part, column], for the parts that the run has finished."""
        left_s = np.sort(created_s + delays_s)

        def queue_at(times_s: Floats) -> Ints:
            return np.searchsorted(created_s, times_s, "right") - np.searchsorted(left_s, times_s, "right")

        part = np.searchsorted(self._ends_s[:-1], created_s, "right")
        queue = queue_at(self._ends_s - self._ends_s[0])
        np.maximum.at(queue, part, queue_at(created_s))
        delay_s = np.zeros(PARTS)
        np.maximum.at(delay_s, part, delays_s)
        finished = len(self._batteries)
        return np.column_stack([queue[:finished], delay_s[:finished], np.reshape(self._batteries, (finished, 2))])
