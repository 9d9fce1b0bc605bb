"""From a parsed document to a checked specification, with pydantic's complaints put in the user's terms."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from scenarios.schema import ScenarioSpec
from warehouse.errors import SHOWN_CHARACTERS, InputError, suggestion


def validate(document: Mapping[str, Any]) -> ScenarioSpec:
    try:
        return ScenarioSpec.model_validate(document)
    except ValidationError as error:
        # A misspelt key also makes the right one missing: the misspelling is the cause.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(_cause(problem), key_path(problem["loc"])) from None


def key_path(location: Sequence[str | int]) -> str:
    """Entries of a list are counted from 1, as a reader of the file would."""
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")


def _cause(problem: Mapping[str, Any]) -> str:
    kind = problem["type"]
    location = problem["loc"]
    if kind == "extra_forbidden":
        return f"unknown key. {_advice(str(location[-1]), location[:-1])}"
    if kind == "missing":
        return "this is required"
    if kind == "value_error":
        return str(problem["ctx"]["error"])
    if kind == "list_type" and len(location) == 1:
        return f"write each entry under [[{location[0]}]], with double brackets"
    if kind in ("model_type", "dict_type"):
        return f"write its keys under a heading, as [{location[0]}]" if len(location) == 1 else "should be a table"
    given = repr(problem["input"])
    given = given if len(given) <= SHOWN_CHARACTERS else given[:SHOWN_CHARACTERS] + "…"
    message = problem["msg"].removeprefix("Input ").removeprefix("List ").replace(" after validation", "")
    return message if kind in ("too_short", "too_long") else f"{message}, not {given}"


def _advice(key: str, location: Sequence[str | int]) -> str:
    homes = [name for name in ScenarioSpec.model_fields if key in _keys([name])]
    if len(homes) == 1 and len([part for part in location if isinstance(part, str)]) < 2:
        is_list = get_args(ScenarioSpec.model_fields[homes[0]].annotation)
        return f"It belongs under [[{homes[0]}]]." if is_list else f"It belongs under [{homes[0]}]."
    return suggestion(key, _keys(location))


def _keys(location: Sequence[str | int]) -> list[str]:
    section: Any = ScenarioSpec
    for part in location:
        section = get_args(section)[0] if isinstance(part, int) else section.model_fields[part].annotation
    section = get_args(section)[0] if get_args(section) else section
    is_section = isinstance(section, type) and issubclass(section, BaseModel)
    return [field.alias or name for name, field in section.model_fields.items()] if is_section else []
