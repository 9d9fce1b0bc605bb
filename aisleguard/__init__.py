"""Safety-supervised warehouse routing: simulate, learn, supervise, evaluate, report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from aisleguard.checks.reward_audit import audit_reward
    from aisleguard.envs.fleet import parallel_env as parallel_env
    from aisleguard.envs.solving import solve
    from aisleguard.own_agents.view import Outcome, View
    from aisleguard.study.evaluate import evaluate
    from policies.methods.control import learn
    from policies.methods.prediction import predict
    from policies.methods.values import DivergenceError
    from reports.results import Results
    from warehouse.errors import InputError

# `parallel_env` is left out: it needs an optional package.
__all__ = ["DivergenceError", "InputError", "Outcome", "Results", "View"]
__all__ += ["audit_reward", "evaluate", "learn", "predict", "solve"]

# Imported on first use, so that commands which simulate nothing do not wait for the compiler.
_HOMES = {
    "DivergenceError": "policies.methods.values",
    "InputError": "warehouse.errors",
    "Outcome": "aisleguard.own_agents.view",
    "Results": "reports.results",
    "View": "aisleguard.own_agents.view",
    "audit_reward": "aisleguard.checks.reward_audit",
    "evaluate": "aisleguard.study.evaluate",
    "learn": "policies.methods.control",
    "parallel_env": "aisleguard.envs.fleet",
    "predict": "policies.methods.prediction",
    "solve": "aisleguard.envs.solving",
}

if "aisleguard/Delivery-v0" not in gymnasium.registry:  # Gymnasium warns of a second time, as on a reload
    gymnasium.register("aisleguard/Delivery-v0", entry_point="aisleguard.envs.delivery:DeliveryEnv")


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aisleguard' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
