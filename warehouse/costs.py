"""Move costs, in the form that route planning takes."""

import hashlib

import numpy as np

from warehouse.arrays import Floats

BAND = 1.5


class Costs:
    """The cost of each move, [cell, move], made ready to be switched to quickly."""

    def __init__(self, cost: Floats) -> None:
        self.cost = cost.astype(np.float32)
        self.band = BAND * np.median(self.cost[self.cost < np.inf])
        self.digest = int.from_bytes(hashlib.sha256(self.cost.tobytes()).digest()[:8], signed=True)
