"""The worst that an agent and a number of failed moves can do, worked out backward through a run."""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from supervisor.lone_robot import Possibilities
from warehouse.arrays import NONE, Bools, Floats

KEPT_VALUES = 20_000_000  # for stretches that repeat, and for telling how a counter-example goes on
TOLD_STRETCHES = 100


class Rules(NamedTuple):
    """What holds for the moves that begin in one stretch of ticks."""

    key: Hashable  # the same only for rules that differ in nothing but the budget
    possible: Possibilities
    cost: Floats  # [the move actually made]
    safe: Bools  # [cell] it ends well here
    lost: Bools  # [cell] a move that ends here costs everything
    budget: Callable[[int], Floats]  # [cell] the most that starting there at a tick may come to; least at an end


class Move(NamedTuple):
    """One tick of a counter-example."""

    tick: int
    cell: int
    failed: int
    actual: int  # the move that the robot made, whatever it was told
    possible: Possibilities


class _Worst(NamedTuple):
    """The most that can be spent from the first tick of a stretch on."""

    cost: Floats  # [failures left, cell]
    digest: bytes  # of `cost`
    peak: Floats  # [cell] the same from any tick of the stretch, with all failures left


class _Stage(NamedTuple):
    tick: int  # it holds from here until the next stage
    rules: Rules
    after: Floats  # the worst cost once the move is made
    before: Floats


def counter_example(ticks: Sequence[int], rules_at: Callable[[int], Rules], failures: int) -> list[Move] | None:
    """Find moves that overspend a budget. `ticks` are the first of each stretch, and then the last of the run.

    A stretch with the same rules, length and future as one already seen is not worked out again.
    """
    nothing = np.zeros((failures + 1, len(rules_at(0).safe)))
    worst = _Worst(nothing, b"", nothing[-1])
    kept = max(2, KEPT_VALUES // nothing.size)
    seen: dict[Hashable, _Worst] = {}
    ends: deque[tuple[int, Floats]] = deque(maxlen=min(kept, TOLD_STRETCHES))
    for end, start in pairwise(reversed(ticks)):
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
        if any(_overspent(stage).any() for stage in _stages(rules, start, end, after)):
            return _moves([start, *(tick for tick, _ in ends)], rules_at, ends[-1][1], kept)
    return None


def _stages(rules: Rules, start: int, end: int, worst: Floats) -> Iterator[_Stage]:
    """Work backward through a stretch, and jump to its start once nothing changes."""
    tick = end
    while tick > start:
        after = worst
        worst = np.where(rules.safe, 0, _continuations(rules, after).max(axis=(2, 3)))
        tick = start if np.array_equal(worst, after) else tick - 1
        yield _Stage(tick, rules, after, worst)


def _worst_in(rules: Rules, start: int, end: int, worst: Floats) -> _Worst:
    peak = np.zeros(worst.shape[1])
    for stage in _stages(rules, start, end, worst):
        peak = np.maximum(peak, stage.before[-1])
    return _Worst(stage.before, blake2b(stage.before.tobytes()).digest(), peak)


def _overspent(stage: _Stage) -> Bools:
    return np.asarray(stage.before[-1] > stage.rules.budget(stage.tick))


def _moves(ticks: Sequence[int], rules_at: Callable[[int], Rules], worst: Floats, kept: int) -> list[Move]:
    """Go through these stretches again, keeping each stage, and play forward from the one that overspends."""
    later: deque[_Stage] = deque(maxlen=kept)
    for end, start in pairwise(reversed(ticks)):
        for stage in _stages(rules_at(start), start, end, worst):
            later.appendleft(stage)
            worst = stage.before
            if _overspent(stage).any():
                return list(_play(list(later), int(_overspent(stage).argmax()), len(worst) - 1, ticks[-1]))
    raise AssertionError("no budget was overspent")


def _continuations(rules: Rules, after: Floats) -> Floats:
    """The worst cost of each possibility and all that follows: [failures left, cell, failed, actual move]."""
    lands_on = rules.possible.lands_on
    after = np.where(rules.lost, np.inf, after)
    one_fewer = np.vstack([np.full(after.shape[1], -np.inf), after[:-1]])
    onward = np.stack([after[:, lands_on[:, 0]], one_fewer[:, lands_on[:, 1]]], axis=2)
    return np.where(lands_on == NONE, -np.inf, onward + rules.cost)


def _play(later: list[_Stage], cell: int, failures: int, last_tick: int) -> Iterator[Move]:
    ends = [stage.tick for stage in later[1:]] + [min(later[-1].tick + 1, last_tick)]
    for (start, rules, after, _), end in zip(later, ends, strict=True):
        choices = _continuations(rules, after)
        for tick in range(start, end):
            if rules.safe[cell]:
                return
            failed, actual = divmod(int(choices[failures, cell].argmax()), choices.shape[-1])
            yield Move(tick, cell, failed, actual, rules.possible)
            cell = int(rules.possible.lands_on[cell, failed, actual])
            failures -= failed
            if rules.lost[cell]:
                return
