"""Why a study may stop although its input is sound."""

import errno
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from warehouse.errors import InputError

DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS)


class StoppedError(RuntimeError):
    """The machine failed the study. What was finished is kept."""


class WorkerDiedError(StoppedError):
    """A worker process ended before it had answered."""


@contextmanager
def disk_faults_stop() -> Iterator[None]:
    """Turn a full or failing disk into `StoppedError`."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise StoppedError(f"the disk may be full: {error}") from None
    except OSError as error:
        if error.errno not in DISK_FAULTS:
            raise
        raise StoppedError(f"the disk may be full: {error.strerror}") from None


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    """A place that the user named and that cannot be written is bad input."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", file=path) from None


def require_extra(extra: str, *modules: str) -> None:
    """Say how to install an optional part whose modules are missing."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise InputError(f"this needs {' and '.join(missing)}. Install with: pip install 'aisleguard[{extra}]'")
