"""What happens to an agent's weights between rounds of training, and how well each round went."""

from typing import Any

import numpy as np

from policies.fleet import lanes
from policies.fleet.agent import Agent
from policies.fleet.state import LANES
from warehouse.arrays import NONE, Floats, Ints
from warehouse.floor import MOVES, WAIT
from warehouse.routes import distances_to

LAST_ALPHA = 0.2  # of the first, for lanes
AVERAGED_SHARE = 0.3  # of the rounds: lanes end as their mean over the last ones
DIVERGED = 1e6  # times the largest reward
SAMPLED_TARGETS = 16  # for counting changes of policy


class Rounds:
    def __init__(self, agent: Agent, count: int) -> None:
        self._agent, self.count, self._number = agent, count, 0
        self._is_lanes = agent.settings.form == LANES
        self._sum, self._summed = np.zeros_like(agent.policy.live) if self._is_lanes else np.zeros(0), 0
        self._choices: Ints | None = None
        agent.settings.learning, agent.settings.epsilon = True, agent.recipe.epsilon

    def begin(self, number: int) -> None:
        self._number = number
        self._agent.policy.lessons[:] = 0
        if self._choices is None:
            self._choices = self._greedy_choices()
        if self._is_lanes:
            self._agent.settings.alpha = self._agent.recipe.alpha * LAST_ALPHA ** (number / self.count)

    def end(self) -> dict[str, Any]:
        agent, policy = self._agent, self._agent.policy
        agent.close_open_steps()
        largest_reward = max(1.0, *vars(agent.recipe.rewards).values())
        diverged = not (np.abs(policy.live) < DIVERGED * largest_reward).all()
        if self._is_lanes and not diverged:
            lanes.keep_in_range(policy.live, agent.settings.tick_cost)
            agent.adopt(policy.live)
            if self._number >= self.count * (1 - AVERAGED_SHARE):
                self._sum, self._summed = self._sum + policy.live, self._summed + 1
        choices, before = self._greedy_choices(), self._choices
        self._choices = choices
        updates, legs, reward, error = policy.lessons[0].item()
        return {
            "return": reward / legs if legs else None,
            "td_error": error / updates if updates and not diverged else None,
            "visited_share": self._visited_share(),
            "policy_changes": float((choices != before).mean()),
            "diverged": diverged,
        }

    def result(self) -> Floats:
        return self._sum / self._summed if self._summed else np.nan_to_num(self._agent.policy.frozen)

    def _by_state(self, weights: Any) -> Any:
        """[cell, the rest of the state, move]"""
        cells = self._agent.site.floor.cells
        return (weights[: cells * MOVES] if self._is_lanes else weights).reshape(cells, -1, MOVES)

    def _visited_share(self) -> float:
        return float(self._by_state(self._agent.policy.visited).any(axis=2).mean())

    def _greedy_choices(self) -> Ints:
        floor, policy = self._agent.site.floor, self._agent.policy
        if not self._is_lanes:
            values = np.where(floor.next_cell[:, None] == NONE, -np.inf, self._by_state(policy.live))
            return np.asarray(values.argmax(axis=2))
        targets = floor.stations[:: -(-len(floor.stations) // SAMPLED_TARGETS)]
        costs = np.where(np.arange(MOVES) == WAIT, np.inf, policy.routes.cost)
        return np.array(
            [(costs + distances_to(policy.routes, t)[floor.next_cell]).argmin(axis=1) for t in targets.tolist()]
        )
