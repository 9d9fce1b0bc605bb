"""Where values come from: a table, or weights on features. A state value is an action value with one action."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from policies.limits import TABLE_ENTRIES
from policies.methods.credit import Gradient, LinearGradient, TableGradient
from policies.methods.episodes import Episodes, Seen, States
from warehouse.arrays import Bools, Floats, Ints
from warehouse.errors import InputError

FeatureMap = ArrayLike | Callable[[Any], ArrayLike]
MOST_LISTED_STATES, MOST_LISTING_WORK = 1_000_000, 100 * TABLE_ENTRIES  # for a table made from linear values


class DivergenceError(ArithmeticError):
    """The values have grown far beyond anything that the rewards could add up to."""


def numbers(name: str, given: Any) -> Floats:
    """Check that an option is an array of finite numbers."""
    try:
        array = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"should be an array of numbers, not {type(given).__name__}", name) from None
    if not np.isfinite(array).all():
        raise InputError("should hold finite numbers only", name)
    return array


def by_state(name: str, given: ArrayLike | Callable[[Any], ArrayLike], states: States) -> Callable[[Seen], Floats]:
    """Check an option that is a function of the observation or has a row for each state, and make it a function."""
    if callable(given):
        return lambda seen: numbers(name, given(seen.observation)).copy()  # the function may reuse its array
    rows = numbers(name, given)
    if not states.count or rows.shape[:1] != (states.count,):
        wanted = f"have a row for each of the {states.count} states" if states.count else "be a function here"
        raise InputError(f"should {wanted}, not an array of shape {rows.shape}", name)
    return lambda seen: rows[seen.state]


class Tabular:
    """One weight for each state and action. A state's code is its number."""

    margin = 1e6  # importance sampling can throw an entry far out, and it may still come back
    advice = "Lower alpha, or use replacing traces."
    largest_norm = 1.0

    def __init__(self, states: States, actions: int) -> None:
        if not states.count:
            raise InputError("its observations are not discrete, so it needs features", "env")
        if states.count * actions > TABLE_ENTRIES:
            raise InputError(f"its table would have over {TABLE_ENTRIES:,} entries, so it needs features", "env")
        self.shape: tuple[int, ...] = states.count, actions
        self._actions = actions

    def encode(self, seen: Seen) -> Any:
        return seen.state

    def values(self, weights: Floats, code: Any) -> Floats:
        return weights[code * self._actions : (code + 1) * self._actions]

    def gradient(self, code: Any, action: int) -> Gradient:
        return TableGradient(code * self._actions + action)

    def table(self, weights: Floats) -> Floats | None:
        return weights.reshape(self.shape)


class Linear:
    """Features of a state get a set of weights for each action. Features of a state and action share one set."""

    margin = 100.0
    advice = (
        "Lower alpha or scale the features down. Bootstrapping off-policy with features can diverge at any alpha:"
        " if so, learn on-policy or use a table."
    )

    def __init__(self, states: States, actions: int, features: FeatureMap, first: Seen) -> None:
        self._states, self._actions = states, actions
        self.largest_norm = 0.0
        self._features = by_state("features", features, states)
        self._form = self._features(first).shape
        if self._form[:-1] not in ((), (actions,)) or not self._form or not self._form[-1]:
            cause = f"a state's should be a vector, or one for each of {actions} actions, not of shape {self._form}"
            raise InputError(cause, "features")
        self._shared = len(self._form) == 2
        self.shape: tuple[int, ...] = self._form[-1:] if self._shared else (actions, self._form[-1])

    def encode(self, seen: Seen) -> Any:
        code = self._features(seen)
        if code.shape != self._form:
            raise InputError(f"their shape changed from {self._form} to {code.shape}", "features")
        self.largest_norm = max(self.largest_norm, float(np.abs(code).sum(axis=-1).max()))
        return code

    def values(self, weights: Floats, code: Any) -> Floats:
        return np.asarray(code @ weights if self._shared else weights.reshape(self.shape) @ code)

    def gradient(self, code: Any, action: int) -> Gradient:
        vector = code[action] if self._shared else code
        places = np.flatnonzero(vector)
        return LinearGradient(places if self._shared else places + action * len(vector), vector[places])

    def table(self, weights: Floats) -> Floats | None:
        states = self._states
        if not 0 < states.count <= MOST_LISTED_STATES or states.count * weights.size > MOST_LISTING_WORK:
            return None
        every = (Seen(states.observation(state), state, None) for state in range(states.count))
        return np.array([self.values(weights, self.encode(seen)) for seen in every])


Form = Tabular | Linear


@dataclass(frozen=True, eq=False)
class Learned:
    """What both `learn` and `predict` give: the weights, and how the episodes went."""

    weights: Floats
    returns: Floats  # [episode] undiscounted, of the policy that acted
    lengths: Ints  # [episode]
    truncated: Bools  # [episode]
    _form: Form = field(repr=False)
    _states: States = field(repr=False)


def new_form(episodes: Episodes, actions: int, features: FeatureMap | None, first: Seen) -> Form:
    return Tabular(episodes.states, actions) if features is None else Linear(episodes.states, actions, features, first)


def first_weights(shape: tuple[int, ...], initial: ArrayLike) -> Floats:
    given = numbers("initial", initial)
    if given.shape not in ((), shape, shape[-1:]):
        raise InputError(f"should be a number or an array of shape {shape}, not {given.shape}", "initial")
    return np.array(np.broadcast_to(given, shape), order="C").ravel()


class DivergenceWatch:
    """No true value exceeds the largest reward times the horizon. Far beyond that, learning has failed."""

    def __init__(self, algorithm: str, episodes: Episodes, form: Form, weights: Floats, gamma: float) -> None:
        self._algorithm, self._episodes, self._form = algorithm, episodes, form
        self._first_weight = float(np.abs(weights).max())
        self._horizon = 1 / (1 - gamma) if gamma < 1 else np.inf
        self._limit = 0.0

    def check(self, value: float) -> None:
        if abs(value) <= self._limit:
            return
        episodes, form = self._episodes, self._form
        plausible = episodes.largest_reward * min(self._horizon, episodes.steps)
        plausible += self._first_weight * form.largest_norm
        self._limit = form.margin * plausible
        if not abs(value) <= self._limit:  # a NaN too
            raise DivergenceError(
                f"{self._algorithm} diverged in episode {episodes.number}, after {episodes.steps:,} steps: a value"
                f" reached {value:.4g}, where rewards and initial values account for at most {plausible:.4g}."
                f" {form.advice}"
            )
