"""Safety-supervised warehouse routing: simulate, learn, supervise, evaluate, report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aisleguard.evaluating import evaluate
    from reports.results import Results
    from scenarios.errors import InputError

__all__ = ["InputError", "Results", "evaluate"]

# Imported on first use, so that commands which simulate nothing do not wait for the compiler.
_HOMES = {"evaluate": "aisleguard.evaluating", "InputError": "scenarios.errors", "Results": "reports.results"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aisleguard' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
