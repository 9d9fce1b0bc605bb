"""Is one thing really better than another? Two-sided 95% t intervals, with the seed as the unit."""

import warnings
from collections.abc import Sequence
from statistics import fmean
from typing import Literal, NamedTuple

import scipy  # it loads scipy.stats, which is slow, on first use

from reports.figures import FIGURES
from reports.results import Results
from reports.summary import Record

BySeed = Sequence[float | None]
NEGLIGIBLE = 1e-9  # rounding error


class Difference(NamedTuple):
    """Two means of one figure. `change` is `b` less `a`."""

    figure: str
    a: float
    b: float
    change: float
    low: float | None  # None with one seed
    high: float | None

    @property
    def outcome(self) -> Literal["better", "worse", "unclear"]:
        """How `b` did."""
        if self.low is None or self.high is None or (self.low <= NEGLIGIBLE and self.high >= -NEGLIGIBLE):
            return "unclear"
        return "better" if (self.change > 0) == FIGURES[self.figure].more_is_better else "worse"


def difference(figure: str, first: BySeed, second: BySeed) -> Difference | None:
    """Paired where both have a value for the same seeds, and otherwise Welch's. None if either has no value."""
    a, b = ([value for value in values if value is not None] for values in (first, second))
    if not a or not b:
        return None
    change = fmean(b) - fmean(a)
    if min(len(a), len(b)) < 2:
        return Difference(figure, fmean(a), fmean(b), change, None, None)
    is_paired = [value is None for value in first] == [value is None for value in second]
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # given when all seeds agree
        test = scipy.stats.ttest_rel(b, a) if is_paired else scipy.stats.ttest_ind(b, a, equal_var=False)
        low, high = test.confidence_interval()
    return Difference(figure, fmean(a), fmean(b), change, float(low), float(high))


def rows_for(results: Results, agent: str, condition: str, figure: str) -> list[Record]:
    """The summary's rows for the demands under which the figure means something."""
    rows = results.rows(agent=agent, condition=condition)
    return [row for row in rows if applies(figure, results.demands[row["demand"]]["saturated"])]


def across_demands(results: Results, agent: str, condition: str, figure: str) -> BySeed:
    """For each seed, the mean over the demands under which the figure means something."""
    rows = [row["by_seed"][figure] for row in rows_for(results, agent, condition, figure)]
    known = ([value for value in seed if value is not None] for seed in zip(*rows, strict=True))
    return [fmean(values) if values else None for values in known]


def applies(figure: str, saturated: bool) -> bool:
    """Whether the figure means something under such a demand."""
    return FIGURES[figure].demand in ("any", "saturated" if saturated else "timed")


def between_agents(results: Results, first: str, second: str, condition: str, figure: str) -> Difference | None:
    return difference(figure, *(across_demands(results, agent, condition, figure) for agent in (first, second)))
