"""The temporal-difference rules, as pure functions. A value of -inf marks an action that is not allowed."""

import sys

import numpy as np

from warehouse.arrays import Floats
from warehouse.compiled import helper

# What a method bootstraps from. This is all that separates on-policy from off-policy learning.
CHOSEN, EXPECTED, BEST = range(3)
RULES = {"chosen": CHOSEN, "expected": EXPECTED, "best": BEST}  # as the fleet's catalogue names them
LOWEST_ALLOWED = -sys.float_info.max
Values = Floats | tuple[float, ...]  # by action


@helper
def td_error(reward: float, gamma: float, next_value: float, value: float) -> float:
    return reward + gamma * next_value - value


@helper
def bootstrap(rule: int, values: Values, chosen: int, epsilon: float) -> float:
    """The value of the next state: SARSA's, Expected SARSA's or Q-learning's."""
    if rule == CHOSEN:
        return float(values[chosen])
    if rule == EXPECTED:
        return expected_value(values, epsilon)
    return best_value(values)


@helper
def best_value(values: Values) -> float:
    best = -np.inf
    for action in range(len(values)):
        best = max(best, values[action])
    return best


@helper
def expected_value(values: Values, epsilon: float) -> float:
    """The mean under `epsilon_greedy`, which explores among the allowed actions only."""
    total, allowed = 0.0, 0
    for action in range(len(values)):
        if values[action] > -np.inf:
            total += values[action]
            allowed += 1
    return (1 - epsilon) * best_value(values) + epsilon * total / allowed


@helper
def epsilon_greedy(values: Values, epsilon: float, explore_draw: float, tie_draw: float) -> int:
    """Choose an action, given two uniform draws from [0, 1). Ties break at random."""
    least = LOWEST_ALLOWED if explore_draw < epsilon else best_value(values)
    candidates = 0
    for action in range(len(values)):
        candidates += values[action] >= least
    skip = int(tie_draw * candidates)
    for action in range(len(values)):
        skip -= values[action] >= least
        if skip < 0:
            return action
    return 0
