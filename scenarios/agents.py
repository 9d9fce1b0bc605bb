"""The agents that a scenario may name."""

from policies.fleet.catalogue import BASELINES, LEARNERS
from scenarios.schema import ScenarioSpec
from warehouse.errors import InputError, suggestion

BUILT_IN = (*LEARNERS, *BASELINES)
OWN_FORM = 'An agent of your own is named like "package.module:Name"'


def is_own(algorithm: str) -> bool:
    """Whether it names the user's own Python code."""
    return ":" in algorithm


def check_algorithms(spec: ScenarioSpec, trusted: bool) -> None:
    """A scenario that is not trusted may not name Python code to import. Nothing is imported here."""
    for number, agent in enumerate(spec.agents, 1):
        algorithm = agent.algorithm
        place = f"agents[{number}].algorithm"
        if algorithm in BUILT_IN:
            if agent.options:
                cause = f"they are for agents of your own, and {algorithm} has none"
                raise InputError(cause, f"agents[{number}].options")
        elif not is_own(algorithm):
            advice = f"{OWN_FORM}." if "." in algorithm and trusted else suggestion(algorithm, BUILT_IN)
            raise InputError(f'unknown algorithm "{algorithm}". {advice}', place)
        elif not trusted:
            raise InputError(f"a submitted scenario cannot run Python code. Use one of {', '.join(BUILT_IN)}", place)
        else:
            module, _, name = algorithm.partition(":")
            if module.endswith(".py") or not all(word.isidentifier() for word in f"{module}.{name}".split(".")):
                raise InputError(f'"{algorithm}" is no Python name. {OWN_FORM}, with no folder and no ".py"', place)
