"""From an agent's name in a scenario to the agent."""

from policies.agent import Agent
from scenarios.scenario import Scenario
from warehouse.arrays import Floats


def make_agent(scenario: Scenario, name: str, weights: Floats | None = None) -> Agent:
    return Agent(scenario.site, scenario.recipes[name], weights)
