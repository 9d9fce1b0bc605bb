"""A battery as at most 100 whole units."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrik

from warehouse.arrays import Floats, Ints
from warehouse.fleet import BAD_LUCK, Fleet

MOST_UNITS = 100
WHOLE = 1e-6  # of a unit: nearer than this to a whole number is rounding error
ROUNDING = 1e-9  # taken off before rounding up, so that a whole number stays as it is


class Units(NamedTuple):
    """How a battery is divided."""

    capacity: int
    wh: float  # of one unit

    def split(self, energy_wh: Floats) -> tuple[Ints, Floats]:
        """The level below, and the chance of the one above that keeps the mean right."""
        units = np.maximum(energy_wh, 0) / self.wh
        below = np.floor(units + WHOLE)
        return below.astype(int), np.where(units - below > WHOLE, units - below, 0.0)

    def at_worst(self, ticks: Floats, wh_per_tick: float) -> Floats:
        """The units that so many ticks can cost, with bad luck in the rounding."""
        [each], [chance] = self.split(np.array([wh_per_tick]))
        unlucky = np.nan_to_num(np.ceil(bdtrik(1 - BAD_LUCK, np.ceil(ticks), chance))) if chance else 0
        return np.asarray(np.ceil(ticks) * each + unlucky)


def battery_units(fleet: Fleet, start_wh: float) -> Units:
    """The largest unit that makes every amount whole, if there is one; else a hundredth of the battery."""
    powers = fleet.idle_w, fleet.moving_w, fleet.loaded_w, fleet.charge_w
    shares = np.array([fleet.wh_per_tick(watts) for watts in powers] + [start_wh]) / fleet.battery_wh
    for amounts in (shares, shares[:-1]):  # the first charge is rounded if it alone stands in the way
        for capacity in range(1, MOST_UNITS + 1):
            units = amounts * capacity
            if all(math.isclose(amount, round(amount), rel_tol=WHOLE / MOST_UNITS) for amount in units):
                return Units(capacity, fleet.battery_wh / capacity)
    return Units(MOST_UNITS, fleet.battery_wh / MOST_UNITS)
