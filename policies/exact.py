"""Dynamic programming on a finite task whose transition probabilities are known."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.linalg import splu

from warehouse.arrays import Bools, Floats, Ints

# Stands in for a discount of 1, so that a policy that never finishes has a very low value instead of none.
MOST_GAMMA = 1 - 1e-10
SETTLED = 1e-11  # the Bellman residual at which to stop, relative to the value
TIE = 1e-8  # actions this close to the best, relative to its value, are as good
LEAST_TIE = 1e-12  # the same, for a value of 0
NEGLIGIBLE = 1e-15  # a chance that an episode is still going
SWEEPS = 40  # of value iteration between two exact evaluations
MOST_ROUNDS = 2000


class Model(NamedTuple):
    """A task's transition probabilities."""

    onward: csr_array  # [state and action, next state] probabilities; what a row lacks of 1 ends the episode
    allowed: Bools  # [state, action]

    def action_values(self, reward: Floats, values: Floats, gamma: float) -> Floats:
        return np.where(self.allowed, reward + gamma * (self.onward @ values).reshape(reward.shape), -np.inf)

    def chain(self, policy: Floats) -> csr_array:
        """[state, next state] under a policy of [state, action] probabilities."""
        states, actions = np.nonzero(policy)
        places = states, states * policy.shape[1] + actions
        choice = csr_array((policy[states, actions], places), shape=(len(policy), policy.size))
        return csr_array(choice @ self.onward)


def optimum(model: Model, reward: Floats, gamma: float) -> Floats:
    """The best value of each state and action, by policy iteration. `reward` is [state, action]."""
    gamma = min(gamma, MOST_GAMMA)
    q = np.where(model.allowed, reward, -np.inf)
    for _ in range(MOST_ROUNDS):
        for _ in range(SWEEPS):
            q = model.action_values(reward, q.max(axis=1), gamma)
        choices = q.argmax(axis=1)
        values = expected_sum(model, certain(choices, q.shape[1]), reward, gamma)
        q = model.action_values(reward, values, gamma)
        if (q.max(axis=1) - q[np.arange(len(q)), choices] <= SETTLED * (1 + np.abs(values))).all():
            return q
    raise ArithmeticError("policy iteration did not settle")


def expected_sum(model: Model, policy: Floats, amount: Floats, gamma: float = 1.0) -> Floats:
    """From each state, the sum of a [state, action] amount until the episode ends."""
    system = eye_array(len(policy)) - min(gamma, MOST_GAMMA) * model.chain(policy)
    # The diagonal dominates. Pivoting off it would leak rounding error from very bad states into all the others.
    return np.asarray(splu(system.tocsc(), diag_pivot_thresh=0.0).solve((policy * amount).sum(axis=1)))


def visits(model: Model, policy: Floats, start: int, steps: int, gamma: float = 1.0) -> Floats:
    """How often each state and action comes up in an episode of at most so many steps, discounted."""
    forward = gamma * model.chain(policy).T.tocsr()
    total, now = np.zeros((2, len(policy)))
    now[start] = 1.0
    for _ in range(steps):
        total += now
        now = forward @ now
        if now.sum() < NEGLIGIBLE:
            break
    return total[:, None] * policy


def certain(choices: Ints, actions: int) -> Floats:
    """The policy that always takes these actions."""
    return np.asarray(np.eye(actions)[choices])


def any_best(q: Floats) -> Floats:
    """The policy that takes each of the best actions equally often."""
    best = q.max(axis=1, keepdims=True)
    tied = q >= best - TIE * np.abs(best) - LEAST_TIE
    return np.asarray(tied / tied.sum(axis=1, keepdims=True))
