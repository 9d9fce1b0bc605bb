"""What the robots are like, and the clock that their speed sets."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from warehouse.arrays import Floats

TOLERANCE_S = 1e-3  # so that rounding error never adds a tick to a duration
BAD_LUCK = 1e-9  # margins allow for any run of stalls and drifts that is likelier than this


@dataclass(frozen=True)
class Fleet:
    """The fields are those of a scenario's `[fleet]`, and the length of a tick."""

    robots: int
    tick_s: float
    battery_wh: float
    charge_below: float
    charge_to: float
    start_charge: float | None
    idle_w: float
    moving_w: float
    loaded_w: float
    charge_w: float
    handling_s: float
    rescue_s: float
    stall: float
    drift: float
    mtbf_s: float
    repair_s: float

    def ticks(self, seconds: float) -> int:
        """Round a duration up to whole ticks."""
        return max(0, math.ceil((seconds - TOLERANCE_S) / self.tick_s))

    def wh_per_tick(self, watts: float) -> float:
        return watts * self.tick_s / 3600

    @property
    def handling_ticks(self) -> int:
        return self.ticks(self.handling_s)

    @property
    def peak_w(self) -> float:
        return max(self.idle_w, self.moving_w, self.loaded_w)

    @property
    def in_service(self) -> float:
        """The share of the time that a robot is not broken down."""
        return self.mtbf_s / (self.mtbf_s + self.repair_s) if self.mtbf_s else 1.0

    @property
    def working_w(self) -> float:
        """The usual draw of a robot at work, which carries a load half of the time."""
        return (self.moving_w + self.loaded_w) / 2

    @property
    def ticks_per_move(self) -> float:
        """The average time to get one cell nearer. A drift loses its tick and may need a move to undo."""
        return (1 + self.drift) / self._sure_share

    def ticks_at_worst(self, moves: ArrayLike) -> Floats:
        """The time that so many moves take with all the stalls and drifts that bad luck can bring."""
        needed = np.ceil(np.asarray(moves, float) * (1 + 2 * self.drift))
        if self._sure_share == 1:
            return np.asarray(needed)
        from scipy.special import nbdtrik  # slow to import, and most commands never get here

        failures = np.ceil(nbdtrik(1 - BAD_LUCK, np.maximum(needed, 1), self._sure_share))
        return np.asarray(needed + failures * (2 if self.drift else 1))

    @property
    def _sure_share(self) -> float:
        return max(1 - self.stall - self.drift, 0.01)
