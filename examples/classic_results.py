"""Reproduce the classic results of temporal-difference learning, and chart them.

    python examples/classic_results.py [--out classic-results.svg] [--runs 10]

The tasks are Examples 6.2, 6.6 and 6.7 and Figure 11.2 of Sutton and Barto, Reinforcement Learning: An Introduction.
"""

import argparse

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from matplotlib import rc_context
from matplotlib.figure import Figure

import aisleguard


class RandomWalk(gymnasium.Env):
    """Five states in a row, starting in the middle. Leaving on the right pays 1."""

    observation_space, action_space = Discrete(5), Discrete(2)
    evenly, true_values = np.full((5, 2), 0.5), np.arange(1, 6) / 6

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = 2
        return self.state, {}

    def step(self, action):
        self.state += 1 if action else -1
        return min(max(self.state, 0), 4), float(self.state == 5), self.state in (-1, 5), False, {}


class MaximisationBias(gymnasium.Env):
    """Action 0 ends with nothing. Action 1 leads to ten gambles that each lose 0.1 on average."""

    observation_space, action_space = Discrete(2), Discrete(10)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.gambling = False
        return 0, {"action_mask": np.arange(10) < 2}

    def step(self, action):
        if self.gambling:
            return 1, self.np_random.normal(-0.1, 1), True, False, {}
        self.gambling = action == 1
        return 1, 0.0, not self.gambling, False, {}


class Baird(gymnasium.Env):
    """Action 0 leads to any of the first six states, action 1 to the seventh. Every true value is 0."""

    observation_space, action_space = Discrete(7), Discrete(2)
    target, behaviour = np.tile([0.0, 1.0], (7, 1)), np.tile([6 / 7, 1 / 7], (7, 1))
    features = np.column_stack([np.diag([2, 2, 2, 2, 2, 2, 1]), [1, 1, 1, 1, 1, 1, 2]])
    first_weights = (1, 1, 1, 1, 1, 1, 10, 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return int(self.np_random.integers(7)), {}

    def step(self, action):
        return 6 if action else int(self.np_random.integers(6)), 0.0, False, False, {}


def baird(steps, behaviour=Baird.behaviour):
    options = {"features": Baird.features, "initial": Baird.first_weights, "alpha": 0.01, "gamma": 0.99}
    return aisleguard.predict(Baird(), Baird.target, "td0", 1, behaviour=behaviour, max_steps=steps, **options)


def cliff(algorithm, alpha, seed, episodes=500):
    return aisleguard.learn("CliffWalking-v1", algorithm, episodes, alpha=alpha, epsilon=0.1, seed=seed)


def bad_branch_share(algorithm, runs, episodes=300):
    """For each episode, the share of runs that gambled in it."""
    lengths = [aisleguard.learn(MaximisationBias(), algorithm, episodes, seed=seed).lengths for seed in range(runs)]
    return np.mean(lengths, axis=0) - 1


def chart_random_walk(axes, runs):
    counts = [1, 3, 10, 30, 100, 300]
    for algorithm, alpha in (("td0", 0.05), ("monte-carlo", 0.01)):
        errors = np.zeros((len(counts), 3 * runs))
        for place, seed in np.ndindex(errors.shape):
            options = {"alpha": alpha, "initial": 0.5, "seed": seed}
            run = aisleguard.predict(RandomWalk(), RandomWalk.evenly, algorithm, counts[place], **options)
            errors[place, seed] = np.sqrt(np.mean((run.v - RandomWalk.true_values) ** 2))
        axes.semilogx(counts, errors.mean(axis=1), "o-", label=f"{algorithm}, α {alpha}")
        print(f"random walk, {algorithm}: RMS error {errors[-1].mean():.3f} after {counts[-1]} episodes")
    axes.set(title="Random walk: both near 1/6 … 5/6", xlabel="episodes", ylabel="RMS error", ylim=0)


def chart_cliff(online, by_alpha, runs):
    alphas = [0.25, 0.5, 0.75, 1.0]
    for algorithm in ("sarsa", "q-learning", "expected-sarsa"):
        returns = {a: np.mean([cliff(algorithm, a, seed).returns for seed in range(runs)], axis=0) for a in alphas}
        online.plot(np.arange(20, 501), np.convolve(returns[0.5], np.ones(20) / 20, "valid"), label=algorithm)
        by_alpha.plot(alphas, [returns[alpha][100:].mean() for alpha in alphas], "o-", label=algorithm)
        half, one = returns[0.5][100:].mean(), returns[1.0][100:].mean()
        print(f"cliff, {algorithm}: online return {half:.1f} at α 0.5, {one:.1f} at α 1")
    online.set(title="Cliff: SARSA falls less while learning", xlabel="episode", ylabel="return", ylim=(-100, 0))
    by_alpha.set(title="Cliff: Expected SARSA can take α 1", xlabel="α", ylabel="return after episode 100")


def chart_bias(axes, runs):
    for algorithm in ("q-learning", "double-q"):
        share = bad_branch_share(algorithm, 30 * runs)
        axes.plot(100 * share, label=algorithm)
        print(f"maximisation bias, {algorithm}: the bad branch in {share.mean():.0%} of 300 episodes")
    axes.set(title="Maximisation bias", xlabel="episode", ylabel="bad branch, % of runs", ylim=(0, 100))


def chart_baird(axes):
    steps = range(50, 1001, 50)
    for label, behaviour in (("off-policy", Baird.behaviour), ("on-policy", None)):
        axes.plot(steps, [np.abs(baird(count, behaviour).weights).max() for count in steps], label=label)
    axes.set(title="Baird: off-policy TD diverges", xlabel="steps", ylabel="largest weight")
    try:
        baird(10_000)
    except aisleguard.DivergenceError as error:
        print(f"Baird: {error}")


def chart_delivery(axes):
    counts = [1000, 2000, 3000, 5000, 12_600]
    solutions = [aisleguard.solve(episodes=count) for count in counts]
    for (algorithm, score), marker in zip(solutions[-1].learners.items(), "o+x", strict=True):
        axes.plot(counts, [-s.learners[algorithm].value for s in solutions], f"{marker}-", label=algorithm)
        print(f"Delivery-v0, {algorithm}: {score.gap:.1%} short of the optimum, {solutions[-1].optimum.value:.1f}")
    axes.axhline(-solutions[-1].optimum.value, color="black", linestyle=":", label="exact optimum")
    axes.set(title="Delivery-v0: a detour to charge", xlabel="episodes", ylabel="cost of the greedy policy")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", default="classic-results.svg", help="an SVG, PNG or PDF file")
    parser.add_argument("--runs", type=int, default=10, help="to average over on the cliff; more on the small tasks")
    arguments = parser.parse_args()
    figure = Figure(figsize=(13, 7), layout="constrained")
    walk, online, by_alpha, bias, counterexample, delivery = figure.subplots(2, 3).flat
    chart_random_walk(walk, arguments.runs)
    chart_cliff(online, by_alpha, arguments.runs)
    chart_bias(bias, arguments.runs)
    chart_baird(counterexample)
    chart_delivery(delivery)
    for axes in figure.axes:
        axes.legend(frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "classic"}):
        figure.savefig(arguments.out)
    print(f"Wrote {arguments.out}")


if __name__ == "__main__":
    main()
