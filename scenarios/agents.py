"""The agents that a scenario may name."""

from policies.catalogue import BASELINES, LEARNERS
from scenarios.errors import InputError, suggestion
from scenarios.schema import ScenarioSpec


def check_algorithms(spec: ScenarioSpec, trusted: bool) -> None:
    """A scenario that is not trusted may not name Python code to import."""
    for number, agent in enumerate(spec.agents, 1):
        if agent.algorithm not in (*LEARNERS, *BASELINES):
            advice = suggestion(agent.algorithm, (*LEARNERS, *BASELINES))
            raise InputError(f'unknown algorithm "{agent.algorithm}". {advice}', f"agents[{number}].algorithm")
