"""How long broken robots can keep another from a charger."""

import math

import numpy as np

from warehouse import graph
from warehouse.fleet import Fleet
from warehouse.site import Site

LEAST_REPAIRS = 2  # its own, and one robot's that is in the way
BLOCKAGES_A_DAY = 1e-3  # that outlast the allowance, if every breakdown began one. Most hold up nobody
DAY_S = 86_400


def robots_in_the_way(site: Site) -> int:
    """Those whose breakdowns can add up: the robot, one on the charger, and a queue in the longest single lane."""
    narrow = site.open_layout.narrow & site.usable
    lanes = graph.regions(site.floor, narrow[:, None] & narrow[site.floor.next_cell], either_way=True)[narrow]
    return min(site.fleet.robots, 2 + int(np.bincount(lanes).max(initial=0)))


def longest_blockage_s(fleet: Fleet, robots: int) -> float:
    """The wait to allow for where the way is shut while any of so many robots is broken.

    Robots that wait break down too, so repairs overlap. Such a run of them is a busy period of an M/D/∞ queue, and the
    chance that it goes on falls exponentially once the first repair is over.
    """
    if not (fleet.mtbf_s and fleet.repair_s):
        return 0.0
    breakdowns_a_day = fleet.robots * DAY_S / (fleet.mtbf_s + fleet.repair_s)
    decay = _decay(robots * fleet.repair_s / fleet.mtbf_s)
    return fleet.repair_s * max(LEAST_REPAIRS, 1 + math.log(breakdowns_a_day / BLOCKAGES_A_DAY) / decay)


def _decay(load: float) -> float:
    """The rate of that fall, for each repair's length, with `load` breakdowns in that time.

    It solves load · (exp(d - load) - 1) / (d - load) = 1.
    """
    from scipy import optimize, special  # slow to import, and most scenarios have no breakdowns

    load = min(max(load, 1e-15), 30.0)  # beyond these, rounding hides the root
    return float(optimize.brentq(lambda decay: load * special.exprel(decay - load) - 1, 0.0, 100.0))
