"""What a step earns."""

from typing import Any, NamedTuple

import numpy as np

from policies.fleet.catalogue import Rewards
from warehouse.arrays import Bools, Floats
from warehouse.compiled import helper


@helper
def step_reward(sizes: Any, time: Any, energy: Any, zone: Any, veto: Any, delivery: Any, stranded: Any) -> Any:
    """`sizes` is anything with the fields of `Rewards`. The rest are those of `Events`, as scalars or as arrays."""
    cost = sizes.time * time + sizes.energy * energy + sizes.zone * zone + sizes.veto * veto
    return sizes.delivery * delivery - cost - sizes.stranded * stranded


class Events(NamedTuple):
    """How much of each thing that `Rewards` puts a price on. The arrays have one shape."""

    time: Floats | Bools  # ticks
    energy: Floats  # Wh drawn
    zone: Floats | Bools  # the move was one that the zone rule refuses, or ended on a closed cell
    veto: Floats | Bools
    delivery: Floats | Bools
    stranded: Floats | Bools

    def reward(self, sizes: Rewards) -> Floats:
        return np.asarray(step_reward(sizes, *self))
