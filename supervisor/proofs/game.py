"""The worst that an agent and a number of failed moves can do, worked out backward through a run."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from supervisor.proofs.probe import Outcomes
from warehouse.arrays import NONE, Bools, Floats

KEPT_VALUES = 20_000_000  # for stretches that repeat, and for telling how a counter-example goes on
TOLD_STRETCHES = 100


class Rules(NamedTuple):
    """What holds for the moves that begin in one stretch of ticks."""

    key: Hashable  # the same only for rules that differ in nothing but the budget
    outcomes: Outcomes
    cost: Floats  # [heading]
    safe: Bools  # [cell] it ends well here
    lost: Bools  # [cell] a move that ends here costs everything
    budget: Callable[[int], Floats]  # [cell] the most that starting there at a tick may come to; least at an end


class Move(NamedTuple):
    tick: int
    cell: int
    failed: int
    heading: int
    outcomes: Outcomes
    cost: float


class _Worst(NamedTuple):
    """The most that can be spent from the first tick of a stretch on."""

    cost: Floats  # [failures left, cell]
    digest: bytes  # of `cost`
    peak: Floats  # [cell] the same from any tick of the stretch, with all failures left


class _Step(NamedTuple):
    tick: int  # it holds from here until the next step
    rules: Rules
    after: Floats  # the worst cost once the move is made
    before: Floats


def counter_example(ticks: Sequence[int], rules_at: Callable[[int], Rules], failures: int) -> list[Move] | None:
    """Find moves that overspend a budget. `ticks` are the first of each stretch, and then the last of the run.

    A stretch with the same rules, length and future as one already seen is not worked out again.
    """
    nothing = np.zeros((failures + 1, len(rules_at(0).safe)))
    worst, kept = _Worst(nothing, b"", nothing[-1]), max(2, KEPT_VALUES // nothing.size)
    seen: dict[Hashable, _Worst] = {}
    ends: deque[tuple[int, Floats]] = deque(maxlen=min(kept, TOLD_STRETCHES))
    for start, end in zip(ticks[-2::-1], ticks[:0:-1], strict=True):
        rules = rules_at(start)
        ends.appendleft((end, worst.cost))
        case = rules.key, end - start, worst.digest
        if case not in seen:
            if len(seen) >= kept:
                seen.clear()
            seen[case] = _worst_in(rules, start, end, worst.cost)
        after, worst = worst.cost, seen[case]
        if (worst.peak <= np.minimum(rules.budget(start), rules.budget(end - 1))).all():
            continue
        if any(_overspent(step).any() for step in _steps(rules, start, end, after)):
            return _moves([start, *(tick for tick, _ in ends)], rules_at, ends[-1][1], kept)
    return None


def _steps(rules: Rules, start: int, end: int, worst: Floats) -> Iterator[_Step]:
    """Work backward through a stretch, and jump to its start once nothing changes."""
    tick = end
    while tick > start:
        after, worst = worst, np.where(rules.safe, 0, _continuations(rules, worst).max(axis=(2, 3)))
        tick = start if np.array_equal(worst, after) else tick - 1
        yield _Step(tick, rules, after, worst)


def _worst_in(rules: Rules, start: int, end: int, worst: Floats) -> _Worst:
    peak = np.zeros(worst.shape[1])
    for step in _steps(rules, start, end, worst):
        worst, peak = step.before, np.maximum(peak, step.before[-1])
    return _Worst(worst, blake2b(worst.tobytes()).digest(), peak)


def _overspent(step: _Step) -> Bools:
    return np.asarray(step.before[-1] > step.rules.budget(step.tick))


def _moves(ticks: Sequence[int], rules_at: Callable[[int], Rules], worst: Floats, kept: int) -> list[Move]:
    """Go through these stretches again, keeping each step, and play forward from the one that overspends."""
    later: deque[_Step] = deque(maxlen=kept)
    for start, end in zip(ticks[-2::-1], ticks[:0:-1], strict=True):
        for step in _steps(rules_at(start), start, end, worst):
            later.appendleft(step)
            worst = step.before
            if (overspent := _overspent(step)).any():
                return list(_play(list(later), int(overspent.argmax()), len(worst) - 1, ticks[-1]))
    raise AssertionError("no budget was overspent")


def _continuations(rules: Rules, after: Floats) -> Floats:
    """[failures left, cell, failed, heading]"""
    lands_on = rules.outcomes.lands_on
    after = np.where(rules.lost, np.inf, after)
    one_fewer = np.vstack([np.full(after.shape[1], -np.inf), after[:-1]])
    onward = np.stack([after[:, lands_on[:, 0]], one_fewer[:, lands_on[:, 1]]], axis=2)
    return np.where(lands_on == NONE, -np.inf, onward + rules.cost)


def _play(later: list[_Step], cell: int, failures: int, last_tick: int) -> Iterator[Move]:
    ends = [step.tick for step in later[1:]] + [min(later[-1].tick + 1, last_tick)]
    for (start, rules, after, _), end in zip(later, ends, strict=True):
        choices = _continuations(rules, after)
        for tick in range(start, end):
            if rules.safe[cell]:
                return
            failed, heading = (int(i) for i in np.unravel_index(choices[failures, cell].argmax(), choices.shape[2:]))
            yield Move(tick, cell, failed, heading, rules.outcomes, float(rules.cost[heading]))
            cell, failures = int(rules.outcomes.lands_on[cell, failed, heading]), failures - failed
            if rules.lost[cell]:
                return
