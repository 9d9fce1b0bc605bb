"""Each method against a plain dense version of it, which replays the same experience and shares no code."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Discrete

from aisleguard import learn, predict
from policies.methods.options import CONTROL, PREDICTION

STATES, ACTIONS, ALPHA, GAMMA, EPSILON, LAM, N = 6, 3, 0.1, 0.9, 0.4, 0.7, 3
OPTIONS = {"alpha": ALPHA, "gamma": GAMMA, "lam": LAM, "n": N}
ALLOWED = np.array([[1, 1, 1], [0, 1, 1], [1, 0, 1], [1, 1, 0], [1, 1, 1], [0, 1, 0]], bool)


class Tangle(gymnasium.Env):
    """Random moves and rewards, with masks, revisits and both kinds of end. It records what happens."""

    observation_space, action_space = Discrete(STATES), Discrete(ACTIONS)

    def __init__(self):
        self.episodes = []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.episodes.append([])
        self.state = 0
        return 0, {"action_mask": ALLOWED[0]}

    def step(self, action):
        before, self.state = self.state, int(self.np_random.integers(STATES))
        reward, terminated = self.np_random.normal(action - before / 2), self.np_random.random() < 0.1
        self.episodes[-1].append((before, action, reward, None if terminated else self.state))
        # Only one action is allowed in the last state, so the replay knows what SARSA would have done next.
        truncated = self.state == STATES - 1 and len(self.episodes[-1]) > 4
        return self.state, reward, terminated, truncated, {"action_mask": ALLOWED[self.state]}


def replay(algorithm, episodes, x, w, replacing, ratios):
    """`x` is [state, action, feature]. For prediction, all of a state's actions have the same features."""
    off_policy = algorithm in ("q-learning", "q-lambda", "n-step-q")
    n = N if "n-step" in algorithm else np.inf if algorithm == "monte-carlo" else 1

    def onward(state, action):
        if state is None:
            return 0
        q = x[state, ALLOWED[state]] @ w
        if algorithm == "expected-sarsa":
            chances = np.full(len(q), EPSILON / len(q))
            chances[q.argmax()] += 1 - EPSILON
            return chances @ q
        return q.max() if off_policy else x[state, action] @ w

    for steps in episodes:
        z, old, waiting = np.zeros(len(w)), 0, []
        for t, (state, action, reward, after) in enumerate(steps):
            last, phi, rho = t == len(steps) - 1, x[state, action], ratios[state, action]
            next_action = 1 if last else steps[t + 1][1]
            value, next_value = phi @ w, onward(after, next_action)
            delta = reward + GAMMA * next_value - value
            if "true-online" in algorithm:
                z = rho * (GAMMA * LAM * z + ALPHA * (1 - rho * GAMMA * LAM * z @ phi) * phi)
                w, old = w + delta * z + (z - ALPHA * rho * phi) * (value - old), next_value
            elif "lambda" in algorithm:
                z = rho * (np.maximum(GAMMA * LAM * z * (phi == 0), phi) if replacing else GAMMA * LAM * z + phi)
                w = w + ALPHA * delta * z
            else:
                waiting.append((phi, reward, rho))
                if len(waiting) == n:
                    w = toward_return(w, waiting, next_value)
            if last or (off_policy and x[after, next_action] @ w < onward(after, None) - 1e-12):
                z = 0 * z
                while waiting:
                    w = toward_return(w, waiting, next_value)
    return w


def toward_return(w, waiting, next_value):
    goal = sum(GAMMA**k * reward for k, (_, reward, _) in enumerate(waiting)) + GAMMA ** len(waiting) * next_value
    rho = np.prod([ratio for _, _, ratio in waiting])
    phi = waiting.pop(0)[0]
    return w + ALPHA * rho * (goal - phi @ w) * phi


@pytest.mark.parametrize("form", ["replacing", "accumulating", "linear"])
@pytest.mark.parametrize("algorithm", sorted(set(CONTROL) - {"double-q"}))
def test_control(algorithm, form):
    generator, env, linear = np.random.default_rng(0), Tangle(), form == "linear"
    x = (generator.normal(size=(STATES * ACTIONS, 4)) / 2 if linear else np.eye(STATES * ACTIONS)).reshape(6, 3, -1)
    w = generator.normal(size=x.shape[-1])
    options = {"features": x, "initial": w} if linear else {"traces": form, "initial": w.reshape(STATES, ACTIONS)}
    run = learn(env, algorithm, 12, epsilon=EPSILON, **OPTIONS, **options)
    wanted = replay(algorithm, env.episodes, x, w, form == "replacing", np.ones((STATES, ACTIONS)))
    assert run.weights.ravel() == pytest.approx(wanted, abs=1e-7)
    assert 0 < run.truncated.sum() < 12


@pytest.mark.parametrize("form", ["replacing", "accumulating", "linear"])
@pytest.mark.parametrize("algorithm", PREDICTION)
def test_off_policy_prediction(algorithm, form):
    generator, env, linear = np.random.default_rng(0), Tangle(), form == "linear"
    x = generator.normal(size=(STATES, 4)) / 2 if linear else np.eye(STATES)
    w = generator.normal(size=x.shape[-1])
    chances = ALLOWED * generator.uniform(1, 2, (2, STATES, ACTIONS))
    policy, behaviour = chances / chances.sum(axis=2, keepdims=True)
    options = {"features": x} if linear else {"traces": form}
    run = predict(env, policy, algorithm, 12, behaviour=behaviour, initial=w, **OPTIONS, **options)
    ratios = policy / np.where(ALLOWED, behaviour, 1)
    wanted = replay(algorithm, env.episodes, np.repeat(x[:, None], ACTIONS, axis=1), w, form == "replacing", ratios)
    assert run.weights == pytest.approx(wanted, abs=1e-7)


def test_double_q_is_the_reference_for_some_run_of_the_coin():
    for seed in range(5):
        env, start = Tangle(), np.random.default_rng(seed).normal(size=(STATES, ACTIONS))
        run = learn(env, "double-q", 2, alpha=0.5, gamma=GAMMA, initial=start, max_steps=4, seed=seed)
        possible = [np.array([start, start])]
        for state, action, reward, after in (step for steps in env.episodes for step in steps):
            possible = [tables.copy() for tables in possible for _ in range(2)]
            for number, tables in enumerate(possible):
                own, other = tables[number % 2], tables[1 - number % 2]
                onward = 0 if after is None else other[after, np.where(ALLOWED[after], own[after], -np.inf).argmax()]
                own[state, action] += 0.5 * (reward + GAMMA * onward - own[state, action])
        assert any(np.allclose(tables.mean(axis=0), run.weights) for tables in possible)
