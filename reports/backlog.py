"""Does the backlog grow through a shift? Behind a slow station, spare robots hide that from the busy share."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from reports.bounds import RISK, Column
from reports.summary import Record

MOST_GROWTH = 0.05  # of a shift's orders; at 110% of capacity it is 9%


def is_steady(demand: Record) -> bool:
    """A log or a profile may rightly end on a peak."""
    return demand["per_hour"] is not None and len(set(demand["profile"])) == 1


def backlog_growth(shifts: Sequence[Record], delays_s: Sequence[Column], shift_s: float) -> float | None:
    """The share of orders by which the backlog grows in a shift, if that is clear and more than `MOST_GROWTH`.

    By Little's law the delays sum to the area under the backlog, and a straight rise ends twice as far from its
    start as from its mean. The squares take off the rise that any shift shows because it starts empty.
    """
    ages = [delays / shift_s for delays in delays_s]
    left = np.array([shift["orders"] - shift["delivered"] for shift in shifts])
    rises = 2 * (left - np.array([each.sum() for each in ages])) - np.array([(each**2).sum() for each in ages])
    orders = sum(shift["orders"] for shift in shifts)
    if len(shifts) < 2 or rises.sum() <= MOST_GROWTH * orders:
        return None
    is_clear = rises.mean() > stdtrit(len(shifts) - 1, 1 - RISK) * rises.std(ddof=1) / len(shifts) ** 0.5
    return float(rises.sum() / orders) if is_clear else None
