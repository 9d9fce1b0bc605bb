"""A shift, or a part of one, in the form that the replay player reads."""

import base64
import math
import zlib

import numpy as np

from aisleguard.simulation.shift import Shift
from reports.summary import Record
from warehouse.arrays import Bools, Ints, Records
from warehouse.orders import Order
from warehouse.site import Site
from warehouse.state import SUPERVISOR
from warehouse.zones import Closure

# A robot's state in 16 bits, as player.js takes it apart. The lowest three are its mode.
LOADED_BIT, VETO_BITS, TAKEOVER_BIT, VIOLATION_BIT, BATTERY_BITS = 3, 4, 6, 7, 8
MOST_ORDERS = 20_000


class Recording:
    """A trace sink that keeps a span of ticks."""

    def __init__(self, site: Site, kept: range) -> None:
        self._site = site
        self._kept = kept
        self._tick = 0
        self._cells = np.zeros((len(kept), site.fleet.robots), np.int32)
        self._states = np.zeros(self._cells.shape, np.uint16)

    def __call__(self, rows: Records) -> None:
        first = self._tick
        self._tick += len(rows)
        ticks = np.arange(max(first, self._kept.start), min(self._tick, self._kept.stop))
        if not len(ticks):
            return
        rows = rows[ticks - first]
        percent = np.ceil(100 * rows["battery_wh"] / self._site.fleet.battery_wh).clip(0, 100).astype(int)
        self._cells[ticks - self._kept.start] = rows["cell"]
        self._states[ticks - self._kept.start] = (
            rows["mode"]
            | rows["loaded"].astype(int) << LOADED_BIT
            | rows["veto"] << VETO_BITS
            | (rows["driver"] == SUPERVISOR).astype(int) << TAKEOVER_BIT
            | (self._on_closed_cell(ticks, rows["cell"]) | (percent == 0)).astype(int) << VIOLATION_BIT
            | percent << BATTERY_BITS
        )

    def _on_closed_cell(self, ticks: Ints, cells: Ints) -> Bools:
        closed: Bools = self._site.schedule.always_closed[cells]
        for closure in self._closures_in(range(ticks[0], ticks[-1] + 1)):
            if (during := (closure.start < ticks) & (ticks <= closure.end)).any():
                closed[during] |= np.isin(cells[during], self._site.zones[closure.zone].cells)
        return closed

    def _closures_in(self, ticks: range) -> list[Closure]:
        closures = self._site.schedule.closures
        return [each for each in closures if each.barred_from < ticks.stop and each.end >= ticks.start]

    def clip(self, shift: Shift, ticks: range, key_tick: int, order: Order | None = None) -> Record:
        """These ticks of the finished shift. The player opens at `key_tick`, and follows the order if there is one."""
        site = self._site
        rows = slice(ticks.start - self._kept.start, ticks.stop - self._kept.start)
        places = site.floor.y * site.floor.width + site.floor.x
        planes = np.stack([places.astype("<i4")[self._cells[rows].T], self._states[rows].T.astype("<i4")])
        changes = np.diff(planes, prepend=np.int32(0)).astype("<i4", order="C")  # mostly zeros, which pack well
        orders = (_order(site, each) for each in shift.warehouse.book.orders)
        waiting = [each for each in orders if each["created"] < ticks.stop and each["picked"] > ticks.start]
        return {
            "first": ticks.start,
            "ticks": len(ticks),
            "key": min(max(key_tick, ticks.start), ticks.stop - 1),
            "tick_s": site.fleet.tick_s,
            "robots": site.fleet.robots,
            "frames": base64.b64encode(zlib.compress(changes.tobytes())).decode(),
            "closures": [[c.zone, c.barred_from + 1, c.start + 1, c.end + 1] for c in self._closures_in(ticks)],
            "waiting": [[each["pick"], each["created"], each["picked"]] for each in waiting[:MOST_ORDERS]],
            "order": order and _order(site, order),
        }


def _order(site: Site, order: Order) -> Record:
    """Times are in ticks, and what never happened comes after the shift's end."""
    times = {"created": order.created_s, "picked": order.picked_s, "delivered": order.delivered_s}
    return {
        **{key: site.last_tick + 1 if time is None else tick_at(site, time) for key, time in times.items()},
        "pick": list(site.floor.place(order.pick)),
        "drop": list(site.floor.place(order.drop)),
        "robot": int(order.robot),
    }


def tick_at(site: Site, seconds: float) -> int:
    return math.ceil(round(seconds / site.fleet.tick_s, 6))
