"""The worst that an agent and a number of failed moves can do, worked out backward through a shift."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from aisleguard.verification.probe import Outcomes
from warehouse.arrays import NONE, Bools, Floats

KEPT_VALUES = 20_000_000  # for telling how a counter-example goes on


class Rules(NamedTuple):
    """What holds for the moves that begin in one stretch of ticks."""

    outcomes: Outcomes
    cost: Floats  # [heading]
    safe: Bools  # [cell] it ends well here
    lost: Bools  # [cell] a move that ends here costs everything
    budget: Callable[[int], Floats]  # [cell] the most that starting there at a tick may come to; convex in the tick


class Move(NamedTuple):
    tick: int
    cell: int
    failed: int
    heading: int
    outcomes: Outcomes
    cost: float


def counter_example(ticks: Sequence[int], rules_at: Callable[[int], Rules], failures: int) -> list[Move] | None:
    """Find moves that overspend a budget. `ticks` are the first of each stretch, and then the last of the shift."""
    worst = np.zeros((failures + 1, len(rules_at(0).safe)))  # [failures left, cell]
    later: deque[tuple[int, Rules, Floats]] = deque(maxlen=max(2, KEPT_VALUES // worst.size))
    for start, end in zip(ticks[-2::-1], ticks[:0:-1], strict=True):
        rules, tick = rules_at(start), end
        while tick > start:
            after, worst = worst, np.where(rules.safe, 0, _continuations(rules, worst).max(axis=(2, 3)))
            is_steady = np.array_equal(worst, after)
            tick = start if is_steady else tick - 1
            later.appendleft((tick, rules, after))
            if (overspent := worst[-1] > rules.budget(tick)).any():
                return list(_play(list(later), int(overspent.argmax()), failures, ticks[-1]))
    return None


def _continuations(rules: Rules, after: Floats) -> Floats:
    """[failures left, cell, failed, heading]"""
    lands_on = rules.outcomes.lands_on
    after = np.where(rules.lost, np.inf, after)
    one_fewer = np.vstack([np.full(after.shape[1], -np.inf), after[:-1]])
    onward = np.stack([after[:, lands_on[:, 0]], one_fewer[:, lands_on[:, 1]]], axis=2)
    return np.where(lands_on == NONE, -np.inf, onward + rules.cost)


def _play(later: list[tuple[int, Rules, Floats]], cell: int, failures: int, last_tick: int) -> Iterator[Move]:
    ends = [tick for tick, _, _ in later[1:]] + [min(later[-1][0] + 1, last_tick)]
    for (start, rules, after), end in zip(later, ends, strict=True):
        choices = _continuations(rules, after)
        for tick in range(start, end):
            if rules.safe[cell]:
                return
            failed, heading = (int(i) for i in np.unravel_index(choices[failures, cell].argmax(), choices.shape[2:]))
            yield Move(tick, cell, failed, heading, rules.outcomes, float(rules.cost[heading]))
            cell, failures = int(rules.outcomes.lands_on[cell, failed, heading]), failures - failed
            if rules.lost[cell]:
                return
