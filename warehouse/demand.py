"""Where orders come from: Poisson arrivals, a recorded log, or as many as the fleet can take."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from warehouse.arrays import Floats, Ints
from warehouse.floor import Floor


class Arrivals(NamedTuple):
    """Orders in the order of their creation."""

    created_s: Floats
    pick: Ints
    drop: Ints

    def before(self, end_s: float) -> "Arrivals":
        count = np.searchsorted(self.created_s, end_s)
        return Arrivals._make(column[:count] for column in self)

    def repeated(self, every_s: float, times: int) -> "Arrivals":
        starts_s = every_s * np.arange(times)
        created_s = np.add.outer(starts_s, self.created_s).ravel()
        return Arrivals(created_s, np.tile(self.pick, times), np.tile(self.drop, times))


def usable_picks(floor: Floor) -> Ints:
    """The pick stations that have a drop station on another cell."""
    return floor.picks if len(floor.drops) > 1 else np.setdiff1d(floor.picks, floor.drops)


def draw_drops(floor: Floor, picks: Ints, generator: np.random.Generator) -> Ints:
    drops = generator.choice(floor.drops, len(picks))
    while (same := drops == picks).any():
        drops[same] = generator.choice(floor.drops, same.sum())
    return drops


@dataclass(frozen=True)
class Poisson:
    """Random arrivals. The profile spans one shift, and repeats."""

    per_hour: float
    profile: tuple[float, ...] = (1.0,)
    skew: float = 0.0
    lasts_s: float = math.inf

    def expected_orders(self, shift_s: float) -> float:
        return self.per_hour * float(np.mean(self.profile)) * shift_s / 3600

    def draw(self, floor: Floor, shift_s: float, generator: np.random.Generator, shifts: int = 1) -> Arrivals:
        part_s = shift_s / len(self.profile)
        counts = generator.poisson(np.tile(self.profile, shifts) * self.per_hour * part_s / 3600)
        parts = np.repeat(np.arange(len(counts)), counts)
        created_s = np.sort((parts + generator.random(len(parts))) * part_s)
        return Arrivals(created_s, *self.draw_jobs(floor, len(parts), generator)).before(self.lasts_s)

    def draw_jobs(self, floor: Floor, count: int, generator: np.random.Generator) -> tuple[Ints, Ints]:
        stations = usable_picks(floor)
        weights = np.arange(1.0, len(stations) + 1) ** -self.skew
        picks = generator.choice(stations, count, p=weights / weights.sum())
        return picks, draw_drops(floor, picks, generator)


@dataclass(frozen=True, eq=False)
class Replay:
    """A log, cut into windows of one shift."""

    log: Arrivals
    shift_s: float
    busiest: bool = False

    @cached_property
    def window_bounds(self) -> Ints:
        """The index of the first order in each window that holds any, then the number of orders."""
        firsts = np.unique(self.log.created_s // self.shift_s, return_index=True)[1]
        return np.append(firsts, len(self.log.created_s))

    @property
    def window_sizes(self) -> Ints:
        return np.diff(self.window_bounds)

    def expected_orders(self, shift_s: float) -> float:
        return float(self.window_sizes.max() if self.busiest else self.window_sizes.mean())

    def window(self, index: int) -> Arrivals:
        if self.busiest:
            index = int(self.window_sizes.argmax())
        span = slice(self.window_bounds[index], self.window_bounds[index + 1])
        return Arrivals(self.log.created_s[span] % self.shift_s, self.log.pick[span], self.log.drop[span])

    def draw_jobs(self, floor: Floor, count: int, generator: np.random.Generator) -> tuple[Ints, Ints]:
        orders = self.window(0) if self.busiest else self.log
        chosen = generator.integers(len(orders.pick), size=count)
        return orders.pick[chosen], orders.drop[chosen]


@dataclass(frozen=True)
class Saturated:
    def draw_jobs(self, floor: Floor, count: int, generator: np.random.Generator) -> tuple[Ints, Ints]:
        picks = generator.choice(usable_picks(floor), count)
        return picks, draw_drops(floor, picks, generator)


Demand = Poisson | Replay | Saturated
