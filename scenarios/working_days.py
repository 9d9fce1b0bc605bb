"""Where a log that is longer than `nonstop_s` leaves the site its breaks.

A break needs a real gap in the orders. The log is never cut anywhere else, whatever `nonstop_s` says, since that would
wipe out a queue that the site really has.
"""

import math
from typing import NamedTuple

import numpy as np

from warehouse.arrays import Floats

DAY_S = 86_400.0
LEAST_RESET_INTERVAL_S = 60.0


class WorkingDays(NamedTuple):
    """How a long run through a log is divided by breaks."""

    battery_resets_s: list[float]  # in the breaks, often enough that standing idle costs nothing
    end_s: float  # of the last day


def on_the_runs_clock(created_s: Floats) -> Floats:
    """Closures count from the log's second 0. Whole days before its first order are left out."""
    return np.asarray(created_s - created_s[0] // DAY_S * DAY_S)


def working_days(created_s: Floats, nonstop_s: float, least_gap_s: float) -> WorkingDays:
    """Each day begins with an order. It ends at the last gap within `nonstop_s` or, if there is none, at the next."""
    if created_s[-1] <= nonstop_s:
        return WorkingDays([], nonstop_s)
    is_gap = np.diff(created_s) > least_gap_s
    before_gap_s = created_s[:-1][is_gap]
    after_gap_s = created_s[1:][is_gap]

    start_s = float(created_s[0])
    resets_s = _through(0.0, start_s, nonstop_s)
    gap = 0
    while created_s[-1] > start_s + nonstop_s and gap < len(before_gap_s):
        gap = max(gap, int(np.searchsorted(before_gap_s, start_s + nonstop_s, "right")) - 1)
        stop_s = max(start_s + nonstop_s, before_gap_s[gap] + least_gap_s)
        start_s = float(after_gap_s[gap])
        resets_s += _through(min(stop_s, start_s), start_s, nonstop_s)
        gap += 1
    return WorkingDays(resets_s, max(start_s + nonstop_s, math.ceil(created_s[-1])))


def _through(from_s: float, to_s: float, every_s: float) -> list[float]:
    return [*np.arange(from_s, to_s, max(every_s, LEAST_RESET_INTERVAL_S)).tolist(), to_s]
