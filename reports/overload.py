"""Signs that a site cannot keep up, which a short shift hides from every gate."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from reports.bounds import RISK, Column
from reports.summary import Record

MOST_GROWTH = 0.05  # of a shift's orders; at 110% of capacity it is 9%
FIRST_ORDERS = 3  # a shift starts empty, so these meet no queue


def is_steady(demand: Record) -> bool:
    return demand["per_hour"] is not None and len(set(demand["profile"])) == 1


def backlog_growth(shifts: Sequence[Record], delays_s: Sequence[Column], shift_s: float) -> float | None:
    """The share of orders by which the backlog grows in a shift of steady demand, if it is clearly too much.

    By Little's law the delays sum to the area under the backlog, and a straight rise ends twice as far from its
    start as from its mean. The squares take off the rise that any shift shows because it starts empty.
    """
    ages = [delays / shift_s for delays in delays_s]
    left = np.array([shift["orders"] - shift["delivered"] for shift in shifts])
    rises = 2 * (left - np.array([each.sum() for each in ages])) - np.array([(each**2).sum() for each in ages])
    return _clear_share(rises, shifts)


def queue_left(shifts: Sequence[Record], delays_s: Sequence[Column], shift_s: float) -> float | None:
    """The share of orders that a shift of uneven demand leaves queued for the next, if it is clearly too much."""
    queued = [_queued(shift, delays / shift_s) for shift, delays in zip(shifts, delays_s, strict=True)]
    return _clear_share(np.array(queued), shifts)


def _queued(shift: Record, ages: Column) -> float:
    """`ages` are in shifts, in the order of creation, which is also the order of dispatch."""
    orders, delivered = shift["orders"], shift["delivered"]
    if delivered == orders:
        return 0.0
    # A burst in the last minutes leaves many orders and is no overload, so the head of the queue must be old too.
    left = min(orders - delivered, ages[delivered] * orders)
    under_way = min(ages[:FIRST_ORDERS].mean(), np.median(ages)) * orders
    return float(left - under_way)


def _clear_share(counts: Column, shifts: Sequence[Record]) -> float | None:
    orders = sum(shift["orders"] for shift in shifts)
    if len(shifts) < 2 or counts.sum() <= MOST_GROWTH * orders:
        return None
    is_clear = counts.mean() > stdtrit(len(shifts) - 1, 1 - RISK) * counts.std(ddof=1) / len(shifts) ** 0.5
    return float(counts.sum() / orders) if is_clear else None


def power_shortfall(scenario: Record, shifts: Sequence[Record]) -> tuple[float, float] | None:
    """The watts that the fleet drew and the most that its chargers give, if it lived off its batteries.

    A site that sets `start_charge`, or has no charger on the floor, charges between its shifts.
    """
    fleet, chargers = scenario["fleet"], scenario["floor"]["map"].count("C")
    drawn_w = sum(shift["energy_wh"] for shift in shifts) * 3600 / (len(shifts) * scenario["evaluation"]["shift_s"])
    supply_w = chargers * fleet["charge_w"]
    return (drawn_w, supply_w) if chargers and fleet["start_charge"] is None and drawn_w > supply_w else None
