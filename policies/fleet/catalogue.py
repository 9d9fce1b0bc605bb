"""The fleet's algorithms by name, and the settings of one agent. Nothing here needs the compiler."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from warehouse.floor import MOVES, Floor


class Method(NamedTuple):
    bootstraps_from: Literal["chosen", "expected", "best"]
    has_traces: bool


LEARNERS = {
    "sarsa": Method("chosen", False),
    "sarsa-lambda": Method("chosen", True),
    "expected-sarsa": Method("expected", False),
    "q-learning": Method("best", False),
    "q-lambda": Method("best", True),
}
BASELINES = ("shortest-path", "random")
BATTERY_BANDS = 4


def table_entries(floor: Floor) -> int:
    return floor.cells * len(floor.stations) * 2 * BATTERY_BANDS * MOVES


@dataclass(frozen=True)
class Rewards:
    """Sizes: all but `delivery` are subtracted."""

    time: float
    energy: float
    zone: float
    veto: float
    delivery: float
    stranded: float


@dataclass(frozen=True)
class Recipe:
    algorithm: str
    values: str
    rewards: Rewards
    epsilon: float
    alpha: float
    lam: float
    gamma: float
