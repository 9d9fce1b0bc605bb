"""Learning how to act."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from aisleguard.learning.episodes import Env, Episodes, Seen, States
from aisleguard.learning.options import CONTROL, Rate, Schedule, TraceKind, method_named, new_credit, number
from aisleguard.learning.values import DivergenceWatch, FeatureMap, Form, first_weights, new_form
from policies import td
from policies.credit import Step
from warehouse.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class ControlRun:
    q: Floats | None  # [state, action]; None if the states cannot be listed
    policy: Floats | None  # [state, action] greedy among the actions that were allowed; ties share the probability
    weights: Floats
    returns: Floats  # [episode] undiscounted
    lengths: Ints  # [episode]
    truncated: Bools  # [episode]
    _form: Form = field(repr=False)
    _states: States = field(repr=False)

    def values(self, observation: Any) -> Floats:
        """The value of each action."""
        seen = Seen(observation, self._states.number(observation) if self._states.count else None, None)
        return self._form.values(self.weights.ravel(), self._form.encode(seen)).copy()


def learn(
    env: Env | str,
    algorithm: str,
    episodes: int = 500,
    *,
    alpha: Rate = 0.1,
    gamma: float = 1.0,
    epsilon: Rate = 0.1,
    lam: float = 0.8,
    n: int = 4,
    traces: TraceKind | None = None,
    features: FeatureMap | None = None,
    initial: ArrayLike = 0.0,
    exploring_starts: bool = False,
    max_steps: int | None = None,
    seed: int | None = 0,
) -> ControlRun:
    """Learn action values on a Gymnasium environment, acting ε-greedily among the actions that it allows.

    `alpha` and `epsilon` are each a number, (first, last), a function of the episode's number, or "1/visits".
    `features` is an array with a row for each state, or a function of the observation. Without it, values are a table.
    With `exploring_starts`, each episode's first action is a random one.
    Raises `InputError` for bad arguments, and `DivergenceError` if the values blow up.
    """
    method, gamma = method_named(algorithm, CONTROL), number("gamma", gamma)
    run = Episodes(env, episodes, max_steps, seed)
    countable, tabular, draw = bool(run.states.count), features is None, run.draw
    alphas = Schedule("alpha", alpha, episodes, countable, most=1.0 if tabular else math.inf)
    epsilons = Schedule("epsilon", epsilon, episodes, countable)
    first = run.reset(0)
    form = new_form(run, run.actions, features, first)
    tables = [first_weights(form.shape, initial) for _ in range(method.tables)]
    credits = [new_credit(method, weights, gamma, lam, n, traces, tabular) for weights in tables]
    watch = DivergenceWatch(algorithm, run, form, tables[0], gamma)
    masks: dict[int | None, Bools] = {}

    def values_in(seen: Seen, code: Any, weights: Floats | None = None) -> Any:
        """By default, the mean over the tables. A list, because the rules run faster on one."""
        values = form.values(tables[0] if weights is None else weights, code)
        if weights is None and method.tables == 2:
            values = (values + form.values(tables[1], code)) / 2
        listed = values.tolist()
        watch.check(sum(listed) / len(listed))
        if seen.allowed is None:
            return listed
        masks[seen.state] = seen.allowed
        return [value if ok else -math.inf for value, ok in zip(listed, seen.allowed.tolist(), strict=True)]

    for episode in range(episodes):
        alphas.begin(episode)
        epsilons.begin(episode)
        seen = run.reset(episode) if episode else first
        code = form.encode(seen)
        explore = 1.0 if exploring_starts else epsilons.visit(seen.state)
        action = td.epsilon_greedy(values_in(seen, code), explore, draw(), draw())
        while True:
            table = int(draw() < 0.5) if method.tables == 2 else 0
            gradient, step_size = form.gradient(code, action), alphas.visit((table, seen.state, action))
            reward, after, over = run.step(action)
            next_value = 0.0
            if after is not None:
                seen, code, explore = after, form.encode(after), epsilons.visit(after.state)
                values = values_in(seen, code, tables[table])
                if method.tables == 2:  # one table picks the best action, and the other says what it is worth
                    best = td.epsilon_greedy(values, 0.0, 1.0, draw())
                    next_value = td.bootstrap(td.CHOSEN, values_in(seen, code, tables[1 - table]), best, 0.0)
                else:
                    if method.rule == td.CHOSEN:
                        action = td.epsilon_greedy(values, explore, draw(), draw())
                    next_value = td.bootstrap(method.rule, values, action, explore)
            credits[table].learn(Step(gradient, step_size, reward, next_value))
            if over:
                credits[table].cut()
                break
            if method.rule != td.CHOSEN:  # the target did not need the next action, so it can use the new values
                values = values_in(seen, code)
                action = td.epsilon_greedy(values, explore, draw(), draw())
                if method.rule == td.BEST and values[action] < td.best_value(values):
                    credits[table].cut()  # Watkins: what follows is not the greedy policy's doing

    weights = np.mean(tables, axis=0)
    watch.check(float(np.abs(form.values(weights, code)).max()))
    q = form.table(weights)
    policy = None if q is None else _greedy(q, masks)
    return ControlRun(q, policy, weights.reshape(form.shape), run.returns, run.lengths, run.truncated, form, run.states)


def _greedy(q: Floats, masks: dict[int | None, Bools]) -> Floats:
    values = q.copy()
    for state, allowed in masks.items():
        values[state, ~allowed] = -np.inf
    best = values == values.max(axis=1, keepdims=True)
    return np.asarray(best / best.sum(axis=1, keepdims=True))
