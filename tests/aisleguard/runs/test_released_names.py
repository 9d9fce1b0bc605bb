"""Every Python name that a release's docs showed still imports and works."""

import gymnasium
import pytest

import aisleguard
from aisleguard.compare import compare_runs, comparison_page
from aisleguard.learning.options import Defaults


def test_evaluate_gives_results_and_refuses_bad_input(yard):
    results = aisleguard.evaluate(yard, seeds=1, shifts=1, jobs=1)
    assert isinstance(results, aisleguard.Results)
    assert results.verdicts[0]["verdict"] and results.summary[0]["success_rate"] and results.shifts[0]["delivered"]
    with pytest.raises(aisleguard.InputError):
        aisleguard.evaluate("no such scenario")


def test_two_runs_are_compared(run):
    assert {each["outcome"] for each in compare_runs(run, str(run))["differences"]} == {"unclear"}
    assert "No clear difference" in comparison_page(run, run)


def test_learn_takes_the_defaults_of_its_environment_and_predict_scores_its_policy():
    env = gymnasium.make("FrozenLake-v1")
    env.unwrapped.learning_defaults = Defaults(episodes=7)
    learned = aisleguard.learn(env, "q-learning")
    assert len(learned.returns) == 7
    assert aisleguard.predict(env, learned.policy, "td0", episodes=3).v.shape == (16,)


def test_divergence_can_be_caught():
    assert issubclass(aisleguard.DivergenceError, Exception)


def test_one_robots_task_is_solved_and_audited():
    assert aisleguard.solve(algorithms=[]).optimum.delivered == pytest.approx(1)
    assert aisleguard.audit_reward("textbook").jobs > 0


def test_the_environments_open(yard):
    env = gymnasium.make("aisleguard/Delivery-v0")
    assert env.reset(seed=0)[0] in env.observation_space
    observations, _ = aisleguard.parallel_env(yard).reset(seed=0)
    assert len(observations) == 2


@pytest.mark.parametrize("name", ["View", "Outcome"])
def test_an_own_agent_can_name_its_arguments(name):
    assert isinstance(getattr(aisleguard, name), type)
