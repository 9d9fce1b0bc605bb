"""Finding a user's code, and saying what went wrong in it."""

import importlib
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from operator import attrgetter
from pathlib import Path
from typing import Any

from scenarios.errors import InputError, suggestion

# The modules that came from beside a scenario: by top-level name, their files' times of last change.
_LOADED: dict[str, dict[str, int]] = {}


def find(algorithm: str, folders: list[Path]) -> Callable[..., Any]:
    """Import "package.module:Name" from the first folder that has it, or else from the installed packages."""
    module_name, _, name = algorithm.partition(":")
    top, places = module_name.partition(".")[0], list(dict.fromkeys(str(folder.resolve()) for folder in folders))
    importlib.invalidate_caches()
    local = PathFinder.find_spec(top, places)
    _forget_if_stale(top, local.origin if local else None)
    taken = getattr(sys.modules.get(top), "__file__", None) if local and local.origin else None
    if taken and local and local.origin and Path(taken).resolve() != Path(local.origin).resolve():
        raise InputError(f'the name "{top}" is taken by {taken}. Rename {local.origin}')

    fresh, usual_path = top not in sys.modules, sys.path.copy()
    sys.path[:0] = places
    try:
        with blamed(f"importing {module_name}"):
            try:
                module = importlib.import_module(module_name)
            except ModuleNotFoundError as error:
                if not f"{module_name}.".startswith(f"{error.name}."):
                    raise
                module = None
    finally:
        # Later imports of the agent's own still work, and can no longer hide an installed package.
        sys.path[:] = usual_path + [place for place in places if local and place not in usual_path]
    if module is None:
        raise InputError(f'there is no module "{module_name}" in {" or ".join(places)}, and none is installed')
    if local and (fresh or top in _LOADED):
        files = (getattr(sys.modules[member], "__file__", None) for member in _members(top))
        _LOADED[top] = {file: _changed_at(file) for file in files if file}
    try:
        found: Callable[..., Any] = attrgetter(name)(module)
    except AttributeError:
        known = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise InputError(f'{module_name} has no "{name}". {suggestion(name, known) if known else ""}'.strip()) from None
    return found


def _members(top: str) -> list[str]:
    return [name for name in sys.modules if name.partition(".")[0] == top]


def _changed_at(file: str) -> int:
    return Path(file).stat().st_mtime_ns if Path(file).exists() else 0


def _forget_if_stale(top: str, origin: str | None) -> None:
    """Processes outlive a study. The next must not get another folder's agent, or one that has been edited since."""
    files = _LOADED.get(top)
    if files is None:
        return
    if (origin and origin not in files) or any(_changed_at(file) != time for file, time in files.items()):
        for member in _members(top):
            del sys.modules[member]
        del _LOADED[top]


@contextmanager
def blamed(doing: str) -> Iterator[None]:
    """Turn an exception in the user's code into a message with its file and line, which survives leaving a worker."""
    try:
        yield
    except (Exception, SystemExit) as error:
        ours = str(Path(__file__).parent), "<frozen", str(Path(importlib.__file__).parent)
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(ours)]
        frames = [frame for frame in frames if Path(frame.filename).name != "contextlib.py"]
        own = [frame for frame in frames if frame.filename == frames[0].filename]
        where = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
        raise InputError(f"{doing} raised {type(error).__name__}: {error}{where}") from error
