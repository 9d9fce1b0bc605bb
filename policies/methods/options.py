"""The algorithms by name, and the checks on what `learn` and `predict` are given."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

from policies import td
from policies.methods.credit import Credit, NSteps, OneStep, Traced, TrueOnline
from warehouse.arrays import Floats
from warehouse.errors import InputError, suggestion

# A number, (first, last) over the episodes, a function of the episode's number, "1/visits" or "1/visits^0.7".
Rate = float | tuple[float, float] | Callable[[int], float] | str
TraceKind = Literal["replacing", "accumulating"]


class Algorithm(NamedTuple):
    """Who gets the credit for an error, what it bootstraps from, and how many tables of values it keeps."""

    credit: Literal["one-step", "n-step", "traces", "true-online", "monte-carlo"]
    rule: int = td.CHOSEN
    tables: int = 1

    def new_credit(
        self, weights: Floats, gamma: float, lam: float, n: int, traces: TraceKind | None, tabular: bool
    ) -> Credit:
        """What updates these weights. The options are checked even where the algorithm has no use for them."""
        lam, n = number("lam", lam), whole("n", n)
        if traces not in (None, "replacing", "accumulating"):
            raise InputError(f'should be "replacing" or "accumulating", not {traces!r}', "traces")
        if self.credit == "one-step":
            return OneStep(weights, gamma)
        if self.credit == "traces":
            return Traced(weights, gamma, lam, replacing=tabular if traces is None else traces == "replacing")
        if self.credit == "true-online":
            return TrueOnline(weights, gamma, lam)
        return NSteps(weights, gamma, n if self.credit == "n-step" else math.inf)


class Defaults(NamedTuple):
    """What `learn` takes for the options that it is not given. An environment can offer its own for a table, as
    the attribute `learning_defaults`."""

    episodes: int = 500
    alpha: Rate = 0.1
    epsilon: Rate = 0.1
    lam: float = 0.8
    n: int = 4
    probing: bool = False


CONTROL = {
    "sarsa": Algorithm("one-step"),
    "expected-sarsa": Algorithm("one-step", td.EXPECTED),
    "q-learning": Algorithm("one-step", td.BEST),
    "double-q": Algorithm("one-step", td.BEST, tables=2),
    "n-step-sarsa": Algorithm("n-step"),
    "n-step-q": Algorithm("n-step", td.BEST),
    "sarsa-lambda": Algorithm("traces"),
    "q-lambda": Algorithm("traces", td.BEST),
    "true-online-sarsa-lambda": Algorithm("true-online"),
    "monte-carlo": Algorithm("monte-carlo"),
}
PREDICTION = {
    "td0": Algorithm("one-step"),
    "n-step-td": Algorithm("n-step"),
    "td-lambda": Algorithm("traces"),
    "true-online-td-lambda": Algorithm("true-online"),
    "monte-carlo": Algorithm("monte-carlo"),
}


def method_named(algorithm: str, known: Mapping[str, Algorithm]) -> Algorithm:
    if not isinstance(algorithm, str):
        raise InputError(f"should be one algorithm's name, not {algorithm!r}", "algorithm")
    if algorithm in known:
        return known[algorithm]
    if algorithm in CONTROL or algorithm in PREDICTION:
        raise InputError(f'"{algorithm}" goes with {"learn" if algorithm in CONTROL else "predict"}', "algorithm")
    raise InputError(f'unknown algorithm "{algorithm}". {suggestion(algorithm, known)}', "algorithm")


def number(name: str, value: Any, most: float = 1.0) -> float:
    """Check that an option is a finite number from 0 to `most`."""
    if not isinstance(value, Real) or not 0 <= float(value) <= most or math.isinf(value):
        wanted = f"from 0 to {most:g}" if most < math.inf else "of at least 0"
        raise InputError(f"should be a number {wanted}, not {value!r}", name)
    return float(value)


def whole(name: str, value: Any, least: int = 1) -> int:
    """Check that an option is a whole number."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"should be a whole number of at least {least}, not {value!r}", name)
    return int(value)


def switch(name: str, value: Any, default: bool) -> bool:
    """Check that an option is True or False. None gives the default."""
    if value not in (None, True, False):
        raise InputError(f"should be True or False, not {value!r}", name)
    return default if value is None else bool(value)


class RateSchedule:
    """α or ε, as it changes with the episode or with the visits to a state."""

    def __init__(self, name: str, rate: Rate, episodes: int, countable: bool, most: float = 1.0) -> None:
        self._name, self._rate, self._episodes, self._most = name, rate, episodes, most
        self._visits: Counter[Hashable] = Counter()
        self._power = self._now = 0.0
        if isinstance(rate, str):
            match = re.fullmatch(r"1/visits(?:(?:\^|\*\*)(\d*\.?\d+))?", rate.replace(" ", ""))
            self._power = float(match[1] or 1) if match else 0.0
            if not 0 < self._power <= 1:
                raise InputError(f'should be a number, "1/visits" or such as "1/visits^0.7", not "{rate}"', name)
            if not countable:
                raise InputError("visits can be counted only where observations are discrete", name)
        elif isinstance(rate, tuple | list) and len([number(name, end, most) for end in rate]) != 2:
            raise InputError(f"should be (first, last), not {rate!r}", name)

    def begin(self, episode: int) -> None:
        rate = self._rate
        if isinstance(rate, tuple | list):
            self._now = rate[0] + (rate[1] - rate[0]) * episode / max(self._episodes - 1, 1)
        elif not self._power:
            self._now = number(self._name, rate(episode) if callable(rate) else rate, self._most)

    def visit(self, key: Hashable) -> float:
        """Count a visit, and give the rate for it."""
        if not self._power:
            return self._now
        self._visits[key] += 1
        return float(self._visits[key] ** -self._power)
