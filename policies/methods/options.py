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


class Method(NamedTuple):
    credit: Literal["one-step", "n-step", "traces", "true-online", "monte-carlo"]
    rule: int = td.CHOSEN
    tables: int = 1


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
    "sarsa": Method("one-step"),
    "expected-sarsa": Method("one-step", td.EXPECTED),
    "q-learning": Method("one-step", td.BEST),
    "double-q": Method("one-step", td.BEST, tables=2),
    "n-step-sarsa": Method("n-step"),
    "n-step-q": Method("n-step", td.BEST),
    "sarsa-lambda": Method("traces"),
    "q-lambda": Method("traces", td.BEST),
    "true-online-sarsa-lambda": Method("true-online"),
    "monte-carlo": Method("monte-carlo"),
}
PREDICTION = {
    "td0": Method("one-step"),
    "n-step-td": Method("n-step"),
    "td-lambda": Method("traces"),
    "true-online-td-lambda": Method("true-online"),
    "monte-carlo": Method("monte-carlo"),
}


def method_named(algorithm: str, known: Mapping[str, Method]) -> Method:
    if not isinstance(algorithm, str):
        raise InputError(f"should be one algorithm's name, not {algorithm!r}", "algorithm")
    if algorithm in known:
        return known[algorithm]
    if algorithm in CONTROL or algorithm in PREDICTION:
        raise InputError(f'"{algorithm}" goes with {"learn" if algorithm in CONTROL else "predict"}', "algorithm")
    raise InputError(f'unknown algorithm "{algorithm}". {suggestion(algorithm, known)}', "algorithm")


def number(name: str, value: Any, most: float = 1.0) -> float:
    if not isinstance(value, Real) or not 0 <= float(value) <= most or math.isinf(value):
        wanted = f"from 0 to {most:g}" if most < math.inf else "of at least 0"
        raise InputError(f"should be a number {wanted}, not {value!r}", name)
    return float(value)


def whole(name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"should be a whole number of at least {least}, not {value!r}", name)
    return int(value)


def switch(name: str, value: Any, default: bool) -> bool:
    if value not in (None, True, False):
        raise InputError(f"should be True or False, not {value!r}", name)
    return default if value is None else bool(value)


def new_credit(
    method: Method, weights: Floats, gamma: float, lam: float, n: int, traces: TraceKind | None, tabular: bool
) -> Credit:
    lam, n = number("lam", lam), whole("n", n)
    if traces not in (None, "replacing", "accumulating"):
        raise InputError(f'should be "replacing" or "accumulating", not {traces!r}', "traces")
    if method.credit == "one-step":
        return OneStep(weights, gamma)
    if method.credit == "traces":
        return Traced(weights, gamma, lam, replacing=traces == "replacing" if traces else tabular)
    if method.credit == "true-online":
        return TrueOnline(weights, gamma, lam)
    return NSteps(weights, gamma, n if method.credit == "n-step" else math.inf)


class Schedule:
    """α or ε, as it changes with the episode or with the visits to a state."""

    def __init__(self, name: str, rate: Rate, episodes: int, countable: bool, most: float = 1.0) -> None:
        self._name, self._rate, self._episodes, self._most = name, rate, episodes, most
        self._visits: Counter[Hashable] = Counter()
        self._power = self._now = 0.0
        if isinstance(rate, str):
            match = re.fullmatch(r"1/visits(?:(?:\^|\*\*)(\d*\.?\d+))?", rate.replace(" ", ""))
            if not match or not 0 < float(match[1] or 1) <= 1:
                raise InputError(f'should be a number, "1/visits" or such as "1/visits^0.7", not "{rate}"', name)
            if not countable:
                raise InputError("visits can be counted only where observations are discrete", name)
            self._power = float(match[1] or 1)
        elif isinstance(rate, tuple | list) and len([number(name, end, most) for end in rate]) != 2:
            raise InputError(f"should be (first, last), not {rate!r}", name)

    def begin(self, episode: int) -> None:
        rate = self._rate
        if isinstance(rate, tuple | list):
            self._now = rate[0] + (rate[1] - rate[0]) * episode / max(self._episodes - 1, 1)
        elif not self._power:
            self._now = number(self._name, rate(episode) if callable(rate) else rate, self._most)

    def visit(self, key: Hashable) -> float:
        if not self._power:
            return self._now
        self._visits[key] += 1
        return float(self._visits[key] ** -self._power)
