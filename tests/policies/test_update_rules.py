"""Updates that can be checked by hand, or against the forward view."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from aisleguard import DivergenceError, InputError, learn, predict
from policies.methods.credit import Experience, TableGradient, Traced
from policies.methods.options import CONTROL, PREDICTION, Defaults


class Script(gymnasium.Env):
    """Passes through the states 0, 1, 2, … with the given rewards, whatever is done."""

    def __init__(self, rewards, end="truncated", actions=1, masks=None, states=None):
        self.rewards, self.end, self.masks = rewards, end, masks or {}
        self.states = states or range(len(rewards) + 1)
        self.observation_space, self.action_space = Discrete(max(self.states) + 1), Discrete(actions)
        self.taken = []

    def _info(self):
        return {"action_mask": self.masks[self.at]} if self.at in self.masks else {}

    def reset(self, *, seed=None, options=None):
        self.at = 0
        return self.states[0], self._info()

    def step(self, action):
        self.taken.append(action)
        self.at += 1
        last = self.at == len(self.rewards)
        ends = last and self.end == "terminated", last and self.end == "truncated"
        return self.states[self.at], self.rewards[self.at - 1], *ends, self._info()


def predicted(env, algorithm, episodes=1, **options):
    return predict(env, np.ones((env.observation_space.n, 1)), algorithm, episodes, **options)


def values(env, algorithm, episodes=1, initial=0.0, **options):
    """With one action, control is prediction."""
    if algorithm in PREDICTION:
        return predicted(env, algorithm, episodes, initial=initial, **options).v
    initial = np.reshape(initial, (-1, 1)) if np.ndim(initial) else initial
    return learn(env, algorithm, episodes, initial=initial, **options).q[:, 0]


@pytest.mark.parametrize(
    ("value", "next_value", "reward", "alpha", "error", "new"),
    [(10, 12, 2, 0.1, 2.8, 10.28), (5, 7, 3, 0.2, 4.3, 5.86)],
)
def test_td0(value, next_value, reward, alpha, error, new):
    v = values(Script([reward]), "td0", initial=[value, next_value], alpha=alpha, gamma=0.9)
    assert v == pytest.approx([new, next_value])
    assert (v[0] - value) / alpha == pytest.approx(error)


def test_the_targets_of_sarsa_q_learning_and_expected_sarsa():
    def updated(algorithm, seed):
        env = Script([2, 0], actions=2, masks={0: [1, 0]})
        options = {"alpha": 0.5, "gamma": 0.9, "epsilon": 0.5, "seed": seed}
        return learn(env, algorithm, 1, initial=[[4, 0], [6, 10], [0, 0]], **options).q[0, 0], env.taken[1]

    # Expected SARSA: 0.25 * 6 + 0.75 * 10 = 9.
    by_next_action = {"sarsa": (5.7, 7.5), "q-learning": (7.5, 7.5), "expected-sarsa": (7.05, 7.05)}
    for algorithm, wanted in by_next_action.items():
        results = [updated(algorithm, seed) for seed in range(20)]
        assert {action for _, action in results} == {0, 1}
        assert [value for value, _ in results] == pytest.approx([wanted[action] for _, action in results])


@pytest.mark.parametrize("algorithm", ["n-step-td", "n-step-sarsa", "n-step-q"])
def test_three_step_return(algorithm):
    options = {"initial": [6, 0, 0, 5, 100], "n": 3, "gamma": 0.9}
    assert values(Script([2, -1, 4, 50]), algorithm, alpha=1, **options)[0] == pytest.approx(7.985)
    assert values(Script([2, -1, 4, 50]), algorithm, alpha=0.1, **options)[0] == pytest.approx(6.1985)


@pytest.mark.parametrize(
    ("algorithm", "one_step"),
    [
        *((name, "sarsa") for name in ("n-step-sarsa", "sarsa-lambda", "true-online-sarsa-lambda")),
        *((name, "q-learning") for name in ("n-step-q", "q-lambda")),
    ],
)
def test_control_with_lambda_0_and_n_1_is_the_one_step_method(algorithm, one_step):
    a, b = (
        learn("Taxi-v4" if "Taxi-v4" in gymnasium.registry else "Taxi-v3", name, 8, lam=0, n=1, gamma=0.9, alpha=0.5)
        for name in (algorithm, one_step)
    )
    assert np.array_equal(a.q, b.q) and np.array_equal(a.returns, b.returns) and a.q.any()


@pytest.mark.parametrize("algorithm", ["n-step-td", "td-lambda", "true-online-td-lambda"])
@pytest.mark.parametrize("behaviour", [None, np.tile([0.1, 0.4, 0.3, 0.2], (16, 1))])
def test_prediction_with_lambda_0_and_n_1_is_td0(algorithm, behaviour):
    options = {"lam": 0, "n": 1, "gamma": 0.9, "initial": 1, "behaviour": behaviour}
    a, b = (predict("FrozenLake-v1", np.full((16, 4), 0.25), name, 30, **options) for name in (algorithm, "td0"))
    assert np.array_equal(a.v, b.v)


@pytest.mark.parametrize("algorithm", sorted({*CONTROL, *PREDICTION} - {"double-q"}))
def test_termination_ends_the_return_and_truncation_bootstraps(algorithm):
    options = {"initial": [0, 10], "alpha": 1, "gamma": 0.5}
    assert values(Script([1], "terminated"), algorithm, **options)[0] == 1
    assert values(Script([1], "truncated"), algorithm, **options)[0] == 6
    assert values(Script([1, 99], states=[0, 1, 1]), algorithm, max_steps=1, **options)[0] == 6


@pytest.mark.parametrize("algorithm", sorted({*CONTROL, *PREDICTION} - {"double-q"}))
@pytest.mark.parametrize("end", ["terminated", "truncated"])
def test_nothing_leaks_into_the_next_episode(algorithm, end):
    options = {"alpha": 0.5, "gamma": 0.9, "n": 5, "lam": 0.9}
    once = values(Script([1, 2, 3], end), algorithm, **options)
    again = values(Script([1, 2, 3], end), algorithm, initial=once, **options)
    assert values(Script([1, 2, 3], end), algorithm, 2, **options) == pytest.approx(again)
    assert once[2] == 1.5


def test_double_q_values_one_tables_choice_by_the_other():
    # Once a table has learned the last reward, the first state can gain only through an update of the other.
    firsts = {
        learn(Script([0, 8], "terminated"), "double-q", 2, alpha=1, seed=seed).q[:2, 0].tobytes() for seed in range(40)
    }
    assert {tuple(np.frombuffer(q)) for q in firsts} == {(0, 4), (0, 8), (4, 4), (4, 8)}


def test_replacing_and_accumulating_traces():
    # State 0 twice, then a reward of 1: its trace is 1, or 1 + 0.5.
    env, options = Script([0, 1], "terminated", states=[0, 0, 1]), {"alpha": 0.1, "lam": 0.5}
    assert values(env, "td-lambda", traces="replacing", **options)[0] == pytest.approx(0.1)
    assert values(env, "td-lambda", traces="accumulating", **options)[0] == pytest.approx(0.15)


@pytest.mark.parametrize("algorithm", ["q-lambda", "n-step-q"])
def test_a_non_greedy_move_cuts_off_the_credit(algorithm):
    seen = {}
    for seed in range(10):
        env = Script([0, 8], "terminated", actions=2, masks={0: [1, 0]})
        run = learn(env, algorithm, 1, initial=[[0, 0], [0, -1], [0, 0]], epsilon=1, alpha=0.5, lam=1, seed=seed)
        seen[env.taken[1]] = run.q[0, 0]
    assert seen == {0: 4, 1: 0}


def test_true_online_td_equals_the_online_lambda_return_algorithm():
    generator, steps, alpha, gamma, lam = np.random.default_rng(1), 12, 0.2, 0.9, 0.7
    x, rewards, start = generator.normal(size=(steps + 1, 3)), generator.normal(size=steps), generator.normal(size=3)
    ends = [start]  # the weights at each horizon
    for horizon in range(1, steps + 1):
        w = start.copy()
        for t in range(horizon):
            goal = x[horizon] @ ends[horizon - 1]
            for k in reversed(range(t, horizon)):
                goal = rewards[k] + gamma * ((1 - lam) * x[k + 1] @ ends[k] + lam * goal)
            w += alpha * (goal - x[t] @ w) * x[t]
        ends.append(w)
    options = {"features": x, "initial": start, "alpha": alpha, "gamma": gamma, "lam": lam}
    assert predicted(Script(rewards), "true-online-td-lambda", **options).weights == pytest.approx(ends[-1])
    assert learn(Script(rewards), "true-online-sarsa-lambda", 1, **options).weights[0] == pytest.approx(ends[-1])


def test_only_live_traces_are_kept():
    credit = Traced(np.zeros(1_000_000), gamma=1, lam=0.5, replacing=True)
    for place in range(500):
        credit.learn(Experience(TableGradient(place), 0.1, 1.0, 0.0))
    assert credit.traces.length[0] == 29  # 0.5 ** 30 is under 1e-9


@pytest.mark.parametrize("algorithm", CONTROL)
def test_masked_actions_are_neither_taken_nor_bootstrapped_from(algorithm):
    env = Script([1, 1], "terminated", actions=3, masks={0: [0, 1, 0], 1: [0, 0, 1]})
    run = learn(env, algorithm, 300, initial=[[50, 0, 50], [50, 50, 0], [0, 0, 0]], epsilon=1, alpha=0.3)
    assert env.taken == [1, 2] * 300
    assert run.q[0, 1] == pytest.approx(2, abs=1e-3)
    assert run.policy[:2].tolist() == [[0, 1, 0], [0, 0, 1]]
    assert run.q[:2].argmax(axis=1).tolist() == [1, 2] and run.values(0).argmax() == 1 and np.isfinite(run.q).all()


def test_an_action_that_is_masked_only_at_times_keeps_its_value():
    env = Script([5, 0, 0], "terminated", actions=2, states=[0, 1, 0, 2], masks={0: [1, 0], 1: [1, 0], 2: [0, 1]})
    assert learn(env, "sarsa", 1, alpha=1).q[0].tolist() == [5, 0]


def test_an_environments_defaults_fill_in_for_a_table_only():
    env = Script([1], "terminated")
    env.learning_defaults = Defaults(episodes=2, alpha=0.5)
    assert learn(env, "sarsa").q[0, 0] == 0.75
    assert learn(env, "sarsa", 1, alpha=0.25).q[0, 0] == 0.25
    assert len(learn(env, "sarsa", features=np.eye(2)).returns) == 500


@pytest.mark.parametrize("algorithm", ["sarsa", "sarsa-lambda", "n-step-sarsa", "true-online-sarsa-lambda"])
def test_a_probe_is_not_blamed_on_the_steps_before_it(algorithm):
    class Trap(Script):
        def step(self, action):
            state, _, *rest = super().step(action)
            return state, -100 * action, *rest

    env = Trap([0, 0], "terminated", actions=2, masks={0: [1, 0]})
    env.learning_defaults = Defaults(episodes=100, alpha=0.01, epsilon=0, probing=True)
    run = learn(env, algorithm, initial=[0, -1])
    assert run.q[0, 0] == 0 and run.q[1, 1] < -5
    assert 5 < np.count_nonzero(run.returns) < 27 and not run.returns[90:].any()  # a sixth of the first 90
    assert not learn(env, algorithm, initial=[0, -1], epsilon=0).returns.any()


def test_values_that_diverge_in_opposite_directions_are_caught_early():
    env = Script([1] * 50, actions=2, states=[0] * 51, masks=dict.fromkeys(range(51), (1, 0)))
    with pytest.raises(DivergenceError, match=r"after [1-9] steps"):
        learn(env, "sarsa", 1, features=[[[10], [-10]]], gamma=0, alpha=1)


def test_predict_honours_the_mask():
    env = Script([1], actions=2, masks={0: [0, 1]})
    predict(env, np.full((2, 2), 0.5), "td0", 20)
    assert env.taken == [1] * 20


def test_schedules():
    class Counting(Script):
        def reset(self, **_):
            self.rewards = [self.rewards[0] + 1]
            return super().reset()

    assert values(Counting([0], "terminated"), "td0", 4, alpha="1/visits")[0] == 2.5  # the mean of 1 to 4
    assert values(Script([1], "terminated"), "td0", 3, alpha=(0.5, 0.1))[0] == pytest.approx(1 - 0.5 * 0.7 * 0.9)
    assert values(Script([1], "terminated"), "td0", 2, alpha=lambda episode: 0.5 / (1 + episode))[0] == 0.625
    env = Script([0], "terminated", actions=2)
    learn(env, "sarsa", 2000, epsilon="1/visits", alpha=0, initial=[1, 0])
    assert 0 < sum(env.taken) < 12  # half the harmonic sum is 4.1


@pytest.mark.parametrize("algorithm", CONTROL)
def test_one_hot_features_are_a_table(algorithm):
    options = {"initial": 1, "gamma": 0.9, "traces": "accumulating"}
    table = learn("FrozenLake-v1", algorithm, 15, **options)
    for features in (np.eye(16), lambda state: np.eye(16)[state], np.eye(64).reshape(16, 4, 64)):
        assert learn("FrozenLake-v1", algorithm, 15, features=features, **options).q == pytest.approx(table.q)


def test_continuous_observations_need_features():
    env = Script([3], "terminated")
    env.observation_space = Box(0, 1)
    run = learn(env, "sarsa", 50, features=lambda observation: [1, observation], alpha=0.5)
    assert run.q is None and run.values(0) == pytest.approx([3])
    with pytest.raises(InputError, match="needs features"):
        learn(env, "sarsa")


def test_tuples_of_discrete_observations():
    run = learn("Blackjack-v1", "monte-carlo", 3000, alpha="1/visits", epsilon=0.5)
    assert run.q.shape == (32 * 11 * 2, 2)
    assert run.values((20, 10, 0))[1] < -0.5 < 0 < run.values((20, 10, 0))[0]  # stick on 20


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "sarsa-lamda"}, 'Did you mean "sarsa-lambda"'),
        ({"algorithm": "td0"}, "goes with predict"),
        ({"algorithm": ["sarsa"]}, "one algorithm's name"),
        ({"alpha": 2}, "alpha: should be a number from 0 to 1"),
        ({"alpha": "1/n"}, "1/visits"),
        ({"epsilon": lambda episode: -1}, "epsilon"),
        ({"gamma": float("nan")}, "gamma"),
        ({"episodes": 0}, "episodes"),
        ({"n": 0}, "n: should be a whole number"),
        ({"traces": "dutch"}, "traces"),
        ({"initial": [1, 2, 3]}, r"shape \(2, 1\)"),
        ({"features": np.ones((5, 2))}, "a row for each of the 2 states"),
        ({"env": Script([float("nan")])}, "reward of nan"),
        ({"env": Script([1], masks={0: [0]})}, "allow an action"),
        ({"env": "Pendulum-v1"}, "Discrete actions"),
        ({"env": "Nowhere-v0"}, "Nowhere"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        learn(**{"env": Script([1]), "algorithm": "sarsa", **options})


def test_bad_policies():
    env, evenly = Script([1], actions=2), np.full((2, 2), 0.5)
    with pytest.raises(InputError, match="sum to 1"):
        predict(env, np.ones((2, 2)), "td0")
    with pytest.raises(InputError, match="never takes an action"):
        predict(env, evenly, "td0", behaviour=np.eye(2))
