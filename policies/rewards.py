"""What steps earn, for agents that learn outside the compiled loop."""

from typing import NamedTuple

import numpy as np

from policies.catalogue import Rewards
from warehouse.arrays import Bools, Floats


class Events(NamedTuple):
    """How much of each thing that `Rewards` puts a price on. The arrays have one shape."""

    time: Floats | Bools  # ticks
    energy: Floats  # Wh drawn
    zone: Floats | Bools  # the move was one that the zone rule refuses, or ended on a closed cell
    veto: Floats | Bools
    delivery: Floats | Bools
    stranded: Floats | Bools

    def reward(self, sizes: Rewards) -> Floats:
        cost = sizes.time * self.time + sizes.energy * self.energy + sizes.zone * self.zone + sizes.veto * self.veto
        return np.asarray(sizes.delivery * self.delivery - cost - sizes.stranded * self.stranded)
