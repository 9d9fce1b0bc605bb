import gymnasium
import numpy as np
import pytest

from aisleguard import DivergenceError, predict
from examples.classic_results import RandomWalk, bad_branch_share, baird, cliff
from policies.methods.options import PREDICTION


@pytest.mark.parametrize("algorithm", PREDICTION)
def test_random_walk(algorithm):
    run = predict(RandomWalk(), RandomWalk.evenly, algorithm, 3000, alpha="1/visits^0.8", initial=0.5, lam=0.5)
    assert run.v == pytest.approx(np.arange(1, 6) / 6, abs=0.05)


@pytest.mark.parametrize("algorithm", ["td0", "n-step-td", "td-lambda", "true-online-td-lambda"])
def test_random_walk_off_policy(algorithm):
    options = {"behaviour": RandomWalk.evenly, "alpha": "1/visits^0.8", "initial": 0.5, "lam": 0.5, "n": 2}
    run = predict(RandomWalk(), np.tile([0.4, 0.6], (5, 1)), algorithm, 3000, **options)
    gamblers_ruin = (1 - (2 / 3) ** np.arange(1, 6)) / (1 - (2 / 3) ** 6)
    assert run.v == pytest.approx(gamblers_ruin, abs=0.05)


def test_cliff_walking():
    def online(algorithm, alpha):
        return np.mean([cliff(algorithm, alpha, seed, 300).returns[100:] for seed in range(3)])

    q, env = cliff("q-learning", 0.5, 0).q, gymnasium.make("CliffWalking-v1", max_episode_steps=100)
    (state, _), total, terminated, truncated = env.reset(), 0, False, False
    while not (terminated or truncated):
        state, reward, terminated, truncated, _ = env.step(q[state].argmax())
        total += reward
    assert total == -13
    assert online("sarsa", 0.5) > online("q-learning", 0.5) + 10
    assert online("expected-sarsa", 1) > -25


def test_double_q_resists_maximisation_bias():
    single, double = (bad_branch_share(name, runs=60, episodes=150).mean() for name in ("q-learning", "double-q"))
    assert single > 0.45 and double < single / 2.5


def test_bairds_counterexample_is_reported():
    with pytest.raises(DivergenceError, match=r"td0 diverged .* off-policy"):
        baird(5000)
    assert np.abs(baird(5000, behaviour=None).weights).max() < 20
