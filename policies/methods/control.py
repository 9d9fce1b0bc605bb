"""Learning how to act."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from policies import td
from policies.methods.credit import Experience
from policies.methods.episodes import Env, Episodes, Seen, made, offered
from policies.methods.options import CONTROL, Defaults, Rate, RateSchedule, TraceKind, method_named, number, switch
from policies.methods.values import DivergenceWatch, FeatureMap, Learned, first_weights, new_form
from warehouse.arrays import Bools, Floats

PROBING_SHARE = 0.9  # of the episodes: the last ones show what the policy returns undisturbed


@dataclass(frozen=True, eq=False)
class ControlRun(Learned):
    """The action values that `learn` has found, and their greedy policy."""

    q: Floats | None  # [state, action], masked actions below all others; None if the states cannot be listed
    policy: Floats | None  # [state, action] greedy among the actions that were allowed; ties share the probability

    def values(self, observation: Any) -> Floats:
        """The value of each action."""
        seen = self._states.seen(observation)
        if self.q is not None and seen.state is not None:
            return np.array(self.q[seen.state])
        return self._form.values(self.weights.ravel(), self._form.encode(seen)).copy()


def learn(
    env: Env | str,
    algorithm: str,
    episodes: int | None = None,
    *,
    alpha: Rate | None = None,
    gamma: float = 1.0,
    epsilon: Rate | None = None,
    lam: float | None = None,
    n: int | None = None,
    traces: TraceKind | None = None,
    features: FeatureMap | None = None,
    initial: ArrayLike = 0.0,
    probing: bool | None = None,
    max_steps: int | None = None,
    seed: int | None = 0,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> ControlRun:
    """Learn action values on a Gymnasium environment, acting ε-greedily among the actions that it allows.

    `alpha` and `epsilon` are each a number, (first, last), a function of the episode's number, or "1/visits".
    `features` is an array with a row for each state, or a function of the observation. Without it, values are a table.
    With `probing`, about one action in each episode is random, and the steps before it get no blame for it.
    Options left at None come from the environment's `learning_defaults` if values are a table, else from `Defaults`.
    Raises `InputError` for bad arguments, and `DivergenceError` if the values blow up.
    """
    method = method_named(algorithm, CONTROL)
    gamma = number("gamma", gamma)
    env = made(env)
    tabular = features is None
    usual: Defaults = (tabular and offered(env, "learning_defaults")) or Defaults()
    probing = switch("probing", probing, usual.probing and epsilon is None)  # who sets ε has chosen how to explore
    given: dict[str, Any] = {"episodes": episodes, "alpha": alpha, "epsilon": epsilon, "lam": lam, "n": n}
    episodes, alpha, epsilon, lam, n, _ = usual._replace(**{k: v for k, v in given.items() if v is not None})
    run = Episodes(env, episodes, max_steps, seed)
    draw = run.draw
    alphas = RateSchedule("alpha", alpha, episodes, run.states.count > 0, most=1.0 if tabular else math.inf)
    epsilons = RateSchedule("epsilon", epsilon, episodes, run.states.count > 0)
    first = run.reset(0)
    form = new_form(run, run.actions, features, first)
    tables = [first_weights(form.shape, initial) for _ in range(method.tables)]
    credits = [method.new_credit(weights, gamma, lam, n, traces, tabular) for weights in tables]
    watch = DivergenceWatch(algorithm, run, form, tables[0], gamma)
    masks: dict[int, Bools] = {}  # the actions that were ever allowed

    def values_in(seen: Seen, code: Any, weights: Floats | None = None) -> Any:
        """By default, the mean over the tables. A list, because the rules run faster on one."""
        values = form.values(tables[0] if weights is None else weights, code)
        if weights is None and method.tables == 2:
            values = (values + form.values(tables[1], code)) / 2
        listed = values.tolist()
        watch.check(math.hypot(*listed) / math.sqrt(len(listed)))
        if seen.allowed is None:
            return listed
        return [value if ok else -math.inf for value, ok in zip(listed, seen.allowed.tolist(), strict=True)]

    def enter(seen: Seen) -> tuple[Any, float]:
        """The state's code, and its ε."""
        if seen.state is not None and (seen.allowed is not None or seen.state in masks):
            allowed = np.ones(run.actions, bool) if seen.allowed is None else seen.allowed
            masks[seen.state] = allowed | masks.get(seen.state, allowed)
        return form.encode(seen), epsilons.visit(seen.state)

    for episode in range(episodes):
        alphas.begin(episode)
        epsilons.begin(episode)
        seen = run.reset(episode) if episode else first
        code, explore = enter(seen)
        action = td.epsilon_greedy(values_in(seen, code), explore, draw(), draw())
        probes = probing and 0 < episode < PROBING_SHARE * episodes
        probe_chance = 1 / (1 + run.steps / episode) if probes else 0.0
        while True:
            if probe_chance and draw() < probe_chance:
                # As if the episode were truncated here, and another began with a random action.
                credits[0].cut()
                action = td.epsilon_greedy(values_in(seen, code), 1.0, 0.0, draw())
            table = int(draw() < 0.5) if method.tables == 2 else 0
            gradient = form.gradient(code, action)
            step_size = alphas.visit((table, seen.state, action))
            reward, after, over = run.step(action)
            next_value = 0.0
            if after is not None:
                seen = after
                code, explore = enter(seen)
                values = values_in(seen, code, tables[table])
                if method.tables == 2:  # one table picks the best action, and the other says what it is worth
                    best = td.epsilon_greedy(values, 0.0, 1.0, draw())
                    next_value = td.bootstrap(td.CHOSEN, values_in(seen, code, tables[1 - table]), best, 0.0)
                else:
                    if method.rule == td.CHOSEN:
                        action = td.epsilon_greedy(values, explore, draw(), draw())
                    next_value = td.bootstrap(method.rule, values, action, explore)
            credits[table].learn(Experience(gradient, step_size, reward, next_value))
            if over:
                credits[table].cut()
                break
            if method.rule != td.CHOSEN:  # the target did not need the next action, so it can use the new values
                values = values_in(seen, code)
                action = td.epsilon_greedy(values, explore, draw(), draw())
                if method.rule == td.BEST and values[action] < td.best_value(values):
                    credits[table].cut()  # Watkins: what follows is not the greedy policy's doing
        progress(episode + 1, episodes)

    weights = np.mean(tables, axis=0)
    watch.check(float(np.abs(form.values(weights, code)).max()))
    q, policy = form.table(weights), None
    if q is not None:
        q = _masked_last(q, masks)
        best = q == q.max(axis=1, keepdims=True)
        policy = best / best.sum(axis=1, keepdims=True)
    return ControlRun(weights.reshape(form.shape), run.returns, run.lengths, run.truncated, form, run.states, q, policy)


def _masked_last(q: Floats, masks: dict[int, Bools]) -> Floats:
    """A masked action keeps its initial value, which among costs is the best. It must not win `argmax` or `max`."""
    q = q.copy()
    for state, allowed in masks.items():
        worst = q[state, allowed].min()
        q[state, ~allowed & (q[state] >= worst)] = min(worst - 1, np.nextafter(worst, -np.inf))
    return q
