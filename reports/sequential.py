"""One-sided 95% bounds on a ratio of sums that hold at every look, however often a study is grown.

To test a limit, bet against it run after run. If the true ratio is on the wrong side of the limit the bet is unfair,
and the chance of ever multiplying the stake by twenty is at most one in twenty (Ville's inequality).
"""

import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq

from reports.bounds import RISK, UNKNOWN, Column, Estimate

# The stake is split between bettors, each of whom risks a fixed share of their purse on every run. Risking it all is
# best for a site that works. The careful ones survive a run in which everything goes wrong.
RISKED = np.array([1.0, 0.75, 0.5, 0.25, 0.1])
SPLIT = np.array([0.9, 0.025, 0.025, 0.025, 0.025])
TINY = 1e-12


class Ratio:
    """Σ over / Σ under, for independent runs. A *share* cannot exceed 1."""

    def __init__(self, over: Column, under: Column, is_share: bool) -> None:
        self._over = over
        self._under = under
        self._is_share = is_share
        self.is_unknown = not under.any()

    def is_below(self, limit: float, copies: float = 1) -> bool:
        """Whether that is shown or, with `copies`, would be by so many times the runs, if they turned out alike."""
        return self._evidence_below(limit, copies) >= 0

    def is_above(self, limit: float, copies: float = 1) -> bool:
        return self._evidence_above(limit, copies) >= 0

    def estimate(self) -> Estimate:
        if self.is_unknown:
            return UNKNOWN
        value = float(self._over.sum() / self._under.sum())
        ceiling = 1.0 if self._is_share else (value + 1) / TINY
        return Estimate(value, _edge(self._evidence_above, value, 0.0), _edge(self._evidence_below, value, ceiling))

    def _evidence_below(self, limit: float, copies: float = 1) -> float:
        """The worst run allowed for is, for a share, the largest and all bad. Otherwise it adds nothing under the line,
        and over it as much as any run did.
        """
        worst_loss = (1 - limit) * self._under.max() if self._is_share else max(self._over.max(), 1.0)
        return _evidence(limit * self._under - self._over, worst_loss, copies)

    def _evidence_above(self, limit: float, copies: float = 1) -> float:
        return _evidence(self._over - limit * self._under, limit * self._under.max(), copies)


def _evidence(gains: Column, worst_loss: float, copies: float) -> float:
    """The logarithm of what the stake has grown to, less that of what it must reach."""
    returns = np.outer(RISKED, gains / max(worst_loss, TINY))
    purses = copies * np.log1p(np.maximum(returns, TINY - 1)).sum(axis=1)
    return float(np.logaddexp.reduce(purses + np.log(SPLIT))) + math.log(RISK)


def _edge(evidence: Callable[[float], float], value: float, far: float) -> float:
    """The limit nearest to the value that can be shown. No bet wins against the value itself."""
    if evidence(far) <= 0:
        return far
    return float(f"{brentq(evidence, value, far, xtol=1e-13, maxiter=500):.10g}")


def runs_to_show(share: float) -> float:
    """The fewest faultless runs of one size that show a share of faults to be below this."""
    if share >= 1:
        return 1
    return math.ceil(math.log(RISK * SPLIT[0]) / math.log1p(-share)) if share else math.inf
