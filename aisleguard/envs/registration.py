"""Telling Gymnasium about Delivery-v0, without making every command wait for Gymnasium to be imported."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType


def register_with_gymnasium() -> None:
    if "gymnasium" in sys.modules:
        _register(sys.modules["gymnasium"])
    else:
        sys.meta_path.insert(0, _WhenImported())


def _register(gymnasium: ModuleType) -> None:
    if "aisleguard/Delivery-v0" not in gymnasium.registry:
        gymnasium.register("aisleguard/Delivery-v0", entry_point="aisleguard.envs.delivery:DeliveryEnv")


class _WhenImported:
    """An import hook that lets Gymnasium load as usual, and then registers."""

    _searching = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "gymnasium" or self._searching:
            return None
        self._searching = True
        try:
            spec = find_spec(name)
        finally:
            self._searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name:
                    _register(module)

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec
