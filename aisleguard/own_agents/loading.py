"""Finding a user's code, and saying what went wrong in it."""

import contextlib
import importlib
import sys
import traceback
from collections.abc import Iterator
from importlib.machinery import PathFinder
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from warehouse.errors import InputError, suggestion

# What the last search added to this process.
_modules: set[str] = set()
_folders: list[str] = []


def find(algorithm: str, folders: list[Path]) -> Any:
    """Import "package.module:Name" from the first folder that has it, or else from the installed packages."""
    module_name, _, name = algorithm.partition(":")
    top = module_name.partition(".")[0]
    places = list(dict.fromkeys(str(folder.resolve()) for folder in folders))
    local = PathFinder.find_spec(top, places)
    if top in sys.modules and local and local.origin and not _came_from(top, places):
        raise InputError(f'the name "{top}" is taken by a module that is in use. Rename {local.origin}')

    known_before, usual_path = set(sys.modules), sys.path.copy()
    sys.path[:0] = places
    try:
        with blamed(f"importing {module_name}"):
            module = _import(module_name)
    finally:
        # The agent's later imports still work, and can no longer hide an installed package.
        added = [place for place in places if local and place not in usual_path]
        sys.path[:] = usual_path + added
        _folders.extend(added)
        imported = set(sys.modules) - known_before
        _modules.update(new for new in imported if (local and new == top) or _came_from(new, added))
    if module is None:
        raise InputError(f'there is no module "{module_name}" in {" or ".join(places)}, and none is installed')
    try:
        return attrgetter(name)(module)
    except AttributeError:
        known = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise InputError(f'{module_name} has no "{name}". {suggestion(name, known) if known else ""}'.strip()) from None


def forget() -> None:
    """Processes outlive a study. The next must not get another folder's agent, or one that has been edited since."""
    for name in [name for name in sys.modules if name.partition(".")[0] in _modules]:
        del sys.modules[name]
    sys.path[:] = [place for place in sys.path if place not in _folders]
    _modules.clear()
    _folders.clear()
    importlib.invalidate_caches()


def _import(name: str) -> ModuleType | None:
    """None if it does not exist, which is not the same as its importing something that does not."""
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            return None
        raise


def _came_from(name: str, places: list[str]) -> bool:
    spec = None if "." in name else PathFinder.find_spec(name, places)
    file = getattr(sys.modules[name], "__file__", None)
    return bool(spec and spec.origin and file and Path(file).resolve() == Path(spec.origin).resolve())


@contextlib.contextmanager
def blamed(doing: str) -> Iterator[None]:
    """Turn an exception in the user's code into a message with its file and line, which survives leaving a worker."""
    try:
        yield
    except (Exception, SystemExit) as error:
        ours = str(Path(__file__).parent), "<frozen", str(Path(importlib.__file__).parent), contextlib.__file__
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
        own = [frame for frame in frames if frame.filename == frames[0].filename]
        where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
        raise InputError(f"{doing} raised {type(error).__name__}: {error}{where}") from error
