"""Changing keys of a parsed scenario from outside the file."""

import copy
from collections.abc import Mapping
from typing import Any

Overrides = Mapping[str, object]  # by dotted key, such as "fleet.robots"


def with_overrides(document: Mapping[str, Any], overrides: Overrides) -> dict[str, Any]:
    changed = copy.deepcopy(dict(document))
    for dotted, value in overrides.items():
        section, _, key = dotted.partition(".")
        if isinstance(changed.setdefault(section, {}), dict):
            changed[section][key] = value
    return changed
