"""Reading the user's files."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from warehouse.errors import InputError


class Folder(NamedTuple):
    """Where a scenario's files are. Every name that a user's file gives goes through `file`."""

    path: Path
    trusted: bool = True

    def file(self, name: str) -> Path:
        if any(char < " " for char in name):  # "data\new.csv" holds a line break
            raise InputError(f"{name!r} cannot be the name of a file. Write a path with / between folders")
        given = Path(name.replace("\\", "/"))  # so that a scenario from Windows runs anywhere
        path = self.path / (given.expanduser() if self.trusted and given.parts[:1] == ("~",) else given)
        if not self.trusted and not path.resolve().is_relative_to(self.path.resolve()):
            raise InputError("a submitted scenario can refer only to the files sent with it", file=name)
        return path


class Encoding(NamedTuple):
    """The encoding that the user stated, if any."""

    name: str | None = None
    key: str | None = None  # the scenario's key that sets it


UTF8 = Encoding()


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Name this file in any InputError that names none."""
    try:
        yield
    except InputError as error:
        raise error.in_file(path) from None


@contextmanager
def reading(path: Path, most_bytes: int, encoding: Encoding = UTF8) -> Iterator[None]:
    """Check a file's size, and blame it for whatever goes wrong while it is read."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError("it is a folder or a device, not a file", file=path)
        if status.st_size > most_bytes:
            raise InputError(f"the file is larger than the limit of {most_bytes:,} bytes", file=path)
        with blamed_on(path):
            yield
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", file=path) from None
    except UnicodeError:
        advice = f', or set {encoding.key}, for example to "cp1252" or "utf-16"' if encoding.key else ""
        raise InputError(f"not {encoding.name or 'UTF-8'} text. Save it again as UTF-8{advice}", file=path) from None


def read_text(path: Path, most_bytes: int, encoding: Encoding = UTF8) -> str:
    with reading(path, most_bytes, encoding):
        return path.read_text(encoding=encoding.name or "utf-8").removeprefix("\ufeff")
