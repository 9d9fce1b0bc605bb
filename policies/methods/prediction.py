"""Learning what a given policy is worth."""

import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from numpy.typing import ArrayLike

from policies.methods.credit import Experience
from policies.methods.episodes import Env, Episodes, Seen
from policies.methods.options import PREDICTION, Rate, RateSchedule, TraceKind, method_named, number
from policies.methods.values import DivergenceWatch, FeatureMap, Learned, by_state, first_weights, new_form
from warehouse.arrays import Floats
from warehouse.errors import InputError

Probabilities = ArrayLike | Callable[[Any], ArrayLike]  # a policy: [state, action], or a function of the observation


@dataclass(frozen=True, eq=False)
class PredictionRun(Learned):
    """The state values that `predict` has found."""

    v: Floats | None  # [state]; None if the states cannot be listed

    def value(self, observation: Any) -> float:
        return self._form.values(self.weights, self._form.encode(self._states.seen(observation))).item()


def predict(
    env: Env | str,
    policy: Probabilities,
    algorithm: str,
    episodes: int = 100,
    *,
    alpha: Rate = 0.1,
    gamma: float = 1.0,
    lam: float = 0.8,
    n: int = 4,
    traces: TraceKind | None = None,
    features: FeatureMap | None = None,
    initial: ArrayLike = 0.0,
    behaviour: Probabilities | None = None,
    max_steps: int | None = None,
    seed: int | None = 0,
) -> PredictionRun:
    """Learn the state values of a policy on a Gymnasium environment.

    With `behaviour`, that policy acts instead, and importance sampling corrects for it. The rest is as in `learn`.
    """
    method = method_named(algorithm, PREDICTION)
    gamma = number("gamma", gamma)
    run = Episodes(env, episodes, max_steps, seed)
    alphas = RateSchedule("alpha", alpha, episodes, run.states.count > 0, most=1.0 if features is None else math.inf)
    target = _Chances("policy", policy, run)
    actor = target if behaviour is None else _Chances("behaviour", behaviour, run)
    first = run.reset(0)
    form = new_form(run, 1, features, first)
    weights = first_weights((math.prod(form.shape),), initial)
    credit = method.new_credit(weights, gamma, lam, n, traces, tabular=features is None)
    watch = DivergenceWatch(algorithm, run, form, weights, gamma)

    for episode in range(episodes):
        alphas.begin(episode)
        seen = run.reset(episode) if episode else first
        code = form.encode(seen)
        over = False
        while not over:
            action, ratio = _act(target, actor, seen, run.draw())
            gradient = form.gradient(code, 0)
            step_size = alphas.visit(seen.state)
            reward, after, over = run.step(action)
            watch.check(gradient.dot(weights))
            next_value = 0.0
            if after is not None:
                seen, code = after, form.encode(after)
                next_value = form.values(weights, code).item()
            credit.learn(Experience(gradient, step_size, reward, next_value, ratio))
        credit.cut()

    watch.check(form.values(weights, code).item())
    v = form.table(weights)
    v = None if v is None else v[:, 0]
    return PredictionRun(weights, run.returns, run.lengths, run.truncated, form, run.states, v)


class _Chances:
    """A policy's probabilities, shared out among the actions that are allowed."""

    def __init__(self, name: str, policy: Probabilities, run: Episodes) -> None:
        self._name, self._actions = name, run.actions
        self._policy = by_state(name, policy, run.states)

    def at(self, seen: Seen) -> list[float]:
        row = self._policy(seen)
        chances: list[float] = row.tolist()
        if row.shape != (self._actions,) or min(chances) < 0 or abs(sum(chances) - 1) > 1e-5:
            cause = f"should be {self._actions} probabilities that sum to 1, but for {seen.observation!r} it is {row}"
            raise InputError(cause, self._name)
        if seen.allowed is not None:
            chances = (row * seen.allowed).tolist()
        total = sum(chances)
        if not total:
            raise InputError(f"for {seen.observation!r} it takes only actions that action_mask forbids", self._name)
        return [chance / total for chance in chances]


def _act(target: _Chances, actor: _Chances, seen: Seen, draw: float) -> tuple[int, float]:
    """An action, and its importance-sampling ratio."""
    chances = actor.at(seen)
    sums = list(accumulate(chances))
    action = bisect_right(sums, draw * sums[-1])
    if actor is target:
        return action, 1.0
    wanted = target.at(seen)
    if any(want and not chance for want, chance in zip(wanted, chances, strict=True)):
        raise InputError(f"for {seen.observation!r} it never takes an action that the policy does", "behaviour")
    return action, wanted[action] / chances[action]
