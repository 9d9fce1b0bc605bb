"""From an agent's name in a scenario to the agent, and to its training."""

from aisleguard.own_agents.adapter import OwnAgent, OwnRounds
from policies.fleet.agent import Agent
from policies.fleet.catalogue import LEARNERS
from policies.fleet.rounds import Rounds
from scenarios.agents import is_own
from scenarios.scenario import Scenario
from warehouse.arrays import Floats


def make_agent(scenario: Scenario, name: str, weights: Floats | None = None) -> Agent:
    if is_own(scenario.recipes[name].algorithm):
        return OwnAgent(scenario, name, weights)
    return Agent(scenario.site, scenario.recipes[name], weights)


def training_rounds(agent: Agent, count: int) -> Rounds | OwnRounds | None:
    """None for an agent that learns nothing."""
    if isinstance(agent, OwnAgent):
        return OwnRounds(agent, count) if agent.learns else None
    return Rounds(agent, count) if agent.recipe.algorithm in LEARNERS else None
