"""One-sided 95% bounds on the figures of a fixed number of shifts. The unit is the shift, as failures come in jams."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaincinv

RISK = 0.05
FEWEST_DRAWS = 400
MOST_DRAWS = 4000
MOST_WEIGHTS = 8_000_000

Column = NDArray[np.floating[Any]]
Imagined = tuple[float, float]  # one more shift: what it adds over the line and under it


class Estimate(NamedTuple):
    """A value with its bounds. All are None if there was nothing to divide by."""

    value: float | None
    low: float | None
    high: float | None


UNKNOWN = Estimate(None, None, None)


def share(over: Column, under: Column) -> Estimate:
    """A ratio from 0 to 1. Each bound allows for one more shift, of average size, that is all bad or all good."""
    if not under.any():
        return UNKNOWN
    size = float(under[under > 0].mean())
    return _bootstrap(over, under, (0.0, size), (size, size))


def cost(over: Column, under: Column) -> Estimate:
    """A ratio with no ceiling. The imagined shifts deliver for nothing, or spend and deliver nothing."""
    if not under.any():
        return UNKNOWN
    return _bootstrap(over, under, (0.0, float(under.mean())), (float(over.mean()), 0.0))


def rare_events(over: Column, under: Column) -> Estimate:
    """Exact Poisson limits, widened to the bootstrap's where events come in clusters."""
    if not under.any():
        return UNKNOWN
    events = float(over.sum())
    exposure = float(under.sum())
    spread = _bootstrap(over, under, (0.0, 0.0), (float(over.max()), 0.0))
    low = float(gammaincinv(events, RISK)) / exposure if events else 0.0
    high = float(gammaincinv(events + 1, 1 - RISK)) / exposure
    return Estimate(spread.value, min(low, spread.low or 0.0), max(high, spread.high or 0.0))


def _bootstrap(over: Column, under: Column, lowest: Imagined, highest: Imagined) -> Estimate:
    weights, extra = _dirichlet_weights(len(over))
    tops, bottoms = weights @ over, weights @ under
    low = np.quantile((tops + extra * lowest[0]) / (bottoms + extra * lowest[1]), RISK)
    high = np.quantile((tops + extra * highest[0]) / (bottoms + extra * highest[1]), 1 - RISK)
    value = float(over.sum() / under.sum())
    # Rounded, since the last digits of a matrix product depend on the processor.
    return Estimate(value, min(float(f"{low:.8g}"), value), max(float(f"{high:.8g}"), value))


@lru_cache(maxsize=8)
def _dirichlet_weights(shifts: int) -> tuple[Column, Column]:
    """Unnormalised, for the real shifts and for the imagined one. Fixed, so that a run's bounds are too."""
    generator = np.random.default_rng(0)
    draws = min(MOST_DRAWS, max(FEWEST_DRAWS, MOST_WEIGHTS // shifts))
    return generator.exponential(size=(draws, shifts)), generator.exponential(size=draws)
