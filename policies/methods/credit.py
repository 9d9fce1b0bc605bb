"""Who gets the credit for a TD error: the last step, the last n steps, or every weight with a trace.

Each class takes one episode a step at a time. What a step bootstraps from is the caller's choice: see `td.bootstrap`.
"""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from policies import td, traces
from warehouse.arrays import Floats, Ints
from warehouse.compiled import kernel

TRACE_CUTOFF = 1e-9  # of a fresh trace

# The fleet's own trace functions, compiled for calls from Python.
_mark, _reinforce = kernel(traces.mark), kernel(traces.reinforce)


class TableGradient(NamedTuple):
    """The gradient of a value that is one entry of a table."""

    place: int

    def dot(self, weights: Floats) -> float:
        return weights.item(self.place)

    def add_to(self, weights: Floats, step: float) -> None:
        weights[self.place] += step

    def items(self) -> Iterable[tuple[int, float]]:
        return ((self.place, 1.0),)


class LinearGradient(NamedTuple):
    """The gradient of a linear value: its features that are not zero."""

    places: Ints
    amounts: Floats

    def dot(self, weights: Floats) -> float:
        return float(weights[self.places] @ self.amounts)

    def add_to(self, weights: Floats, step: float) -> None:
        weights[self.places] += step * self.amounts

    def items(self) -> Iterable[tuple[int, float]]:
        return zip(self.places.tolist(), self.amounts.tolist(), strict=True)


Gradient = TableGradient | LinearGradient


class Experience(NamedTuple):
    """One step of an episode, ready to be learned from."""

    gradient: Gradient
    alpha: float
    reward: float
    next_value: float  # 0 if the episode terminated
    ratio: float = 1.0  # how much likelier the target policy was to take this action than the behaviour policy


class OneStep:
    def __init__(self, weights: Floats, gamma: float) -> None:
        self._weights, self._gamma = weights, gamma

    def learn(self, step: Experience) -> None:
        error = td.td_error(step.reward, self._gamma, step.next_value, step.gradient.dot(self._weights))
        step.gradient.add_to(self._weights, step.alpha * step.ratio * error)

    def cut(self) -> None:
        """Settle what is outstanding: nothing that comes later belongs to the steps so far."""


class NSteps:
    """With an infinite n this is every-visit Monte Carlo."""

    def __init__(self, weights: Floats, gamma: float, n: float = math.inf) -> None:
        self._gamma, self._n = gamma, n
        self._update = OneStep(weights, gamma).learn
        self._steps: deque[Experience] = deque()

    def learn(self, step: Experience) -> None:
        self._steps.append(step)
        if len(self._steps) >= self._n:
            self._update(self._stretched()[0])
            self._steps.popleft()

    def cut(self) -> None:
        for step in self._stretched():
            self._update(step)
        self._steps.clear()

    def _stretched(self) -> list[Experience]:
        """Each waiting step, with the return of those after it as its next value."""
        stretched = []
        ratio = 1.0
        onward = self._steps[-1].next_value if self._steps else 0.0
        for step in reversed(self._steps):
            ratio *= step.ratio
            stretched.append(Experience(step.gradient, step.alpha, step.reward, onward, ratio))
            onward = step.reward + self._gamma * onward
        return stretched[::-1]


class Traced:
    """A trace holds the step size that it was marked with, so that each state can have its own."""

    def __init__(self, weights: Floats, gamma: float, lam: float, replacing: bool) -> None:
        self._weights, self._gamma, self._replacing = weights, gamma, replacing
        self._decay = gamma * lam
        self.traces = traces.new_traces(1, len(weights))

    def learn(self, step: Experience) -> None:
        value = step.gradient.dot(self._weights)
        if step.ratio != 1:
            _reinforce(self.traces, 0, self._weights, 0.0, step.ratio, 0.0)
        self._mark(step, value)
        error = td.td_error(step.reward, self._gamma, step.next_value, value)
        _reinforce(self.traces, 0, self._weights, error, self._decay, TRACE_CUTOFF * step.alpha)

    def cut(self) -> None:
        traces.clear(self.traces, 0)

    def _mark(self, step: Experience, value: float, share: float = 1.0) -> None:
        for place, amount in step.gradient.items():
            _mark(self.traces, 0, place, step.alpha * step.ratio * share * amount, self._replacing)


class TrueOnline(Traced):
    """Dutch traces, and a correction that makes the weights those of the online λ-return algorithm."""

    def __init__(self, weights: Floats, gamma: float, lam: float) -> None:
        super().__init__(weights, gamma, lam, replacing=False)
        self._scratch = np.zeros(len(weights))
        self._value_before = 0.0

    def _mark(self, step: Experience, value: float, share: float = 1.0) -> None:
        live = self.traces.length[0]
        step.gradient.add_to(self._scratch, 1.0)
        overlap = float(self._scratch[self.traces.weight[0, :live]] @ self.traces.eligibility[0, :live])
        step.gradient.add_to(self._scratch, -1.0)

        # The last step bootstrapped from this value, and its own update has moved it since.
        moved = value - self._value_before
        self._value_before = step.next_value
        _reinforce(self.traces, 0, self._weights, moved, 1.0, 0.0)
        step.gradient.add_to(self._weights, -step.alpha * step.ratio * overlap * moved)
        super()._mark(step, value, 1 - overlap)


Credit = OneStep | NSteps | Traced
