"""Safety-supervised warehouse routing: simulate, learn, supervise, evaluate, report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from aisleguard.envs.registration import register_with_gymnasium

if TYPE_CHECKING:
    from aisleguard.envs.fleet import parallel_env as parallel_env
    from aisleguard.evaluating import evaluate
    from aisleguard.learning.control import learn
    from aisleguard.learning.prediction import predict
    from aisleguard.learning.values import DivergenceError
    from aisleguard.own_agents.view import Outcome, View
    from aisleguard.reward_audit import audit_reward
    from aisleguard.solving import solve
    from reports.results import Results
    from scenarios.errors import InputError

# `parallel_env` is left out: it needs an optional package.
__all__ = ["DivergenceError", "InputError", "Outcome", "Results", "View"]
__all__ += ["audit_reward", "evaluate", "learn", "predict", "solve"]

# Imported on first use, so that commands which simulate nothing do not wait for the compiler.
_HOMES = {
    "DivergenceError": "aisleguard.learning.values",
    "InputError": "scenarios.errors",
    "Outcome": "aisleguard.own_agents.view",
    "Results": "reports.results",
    "View": "aisleguard.own_agents.view",
    "audit_reward": "aisleguard.reward_audit",
    "evaluate": "aisleguard.evaluating",
    "learn": "aisleguard.learning.control",
    "parallel_env": "aisleguard.envs.fleet",
    "predict": "aisleguard.learning.prediction",
    "solve": "aisleguard.solving",
}

register_with_gymnasium()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aisleguard' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
