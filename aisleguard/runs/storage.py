"""Files that are whole or absent, whatever stops the program, and that say which format they are in."""

import json
import os
import sqlite3
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from pydantic import ValidationError

from aisleguard.runs.faults import writing_to
from warehouse.errors import InputError

FORMAT = 1  # of array files
APPLICATION_ID = int.from_bytes(b"AisG")  # in the header of every database
DAMAGED = "it is damaged, or was not written by aisleguard"


def require_format(found: object, known: int, file: object) -> None:
    """Refuse a file that names no format, or a newer one than this version knows."""
    if not isinstance(found, int):
        raise InputError("it was not written by aisleguard", file=file)
    if found > known:
        cause = f"it is in format {found}, and this aisleguard knows formats up to {known}. Upgrade aisleguard"
        raise InputError(cause, file=file)


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """The file gets its name only once all of it is on disk."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as file:
        file.write(text.encode(errors="replace"))


def save_arrays(path: Path, about: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """A NumPy archive, in which `about` is JSON text."""
    text = json.dumps({"format": FORMAT, **about}).encode()
    with whole_file(path) as file:
        np.savez_compressed(file, about=np.frombuffer(text, np.uint8), **arrays)


def load_arrays(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        about = dict(json.loads(arrays.pop("about").tobytes()))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file=path) from None
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        raise InputError(DAMAGED, file=path) from None
    require_format(about.get("format"), FORMAT, path)
    return about, arrays


@contextmanager
def known_contents(file: object) -> Iterator[None]:
    """For making sense of what a file of a known format holds."""
    try:
        yield
    except ValidationError as error:
        setting = ".".join(map(str, error.errors()[0]["loc"]))
        cause = "this aisleguard cannot use the stored setting. If a later version wrote it, upgrade aisleguard"
        raise InputError(cause, setting, file) from None
    except (KeyError, TypeError):
        raise InputError(DAMAGED, file=file) from None


def prepare_database(database: sqlite3.Connection, schema: str, known: int, file: object) -> None:
    """Give an empty database its tables. One that is not ours, or is too new, is refused before any write."""
    sql = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    try:
        [(owner, found, tables)] = database.execute(sql)
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError:
        raise InputError(DAMAGED, file=file) from None
    if tables:
        require_format(found if owner == APPLICATION_ID else None, known, file)
        return
    marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {known};"
    database.executescript(f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {schema} {marks} COMMIT;")


def open_alone(path: Path | None, busy: InputError) -> sqlite3.Connection:
    """A database that no other process can open until this one closes it or dies. None: a temporary one."""
    database = sqlite3.connect(path or "", timeout=2)
    try:
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
    except sqlite3.DatabaseError as error:
        database.close()
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise busy from None
        if isinstance(error, sqlite3.OperationalError):
            raise
        raise InputError(DAMAGED, file=path) from None
    return database


@contextmanager
def open_shared(path: Path, schema: str, known: int) -> Iterator[sqlite3.Connection]:
    """A database that several processes use. What the block writes is committed at its end."""
    with closing(sqlite3.connect(path, timeout=30)) as database, database:
        prepare_database(database, schema, known, path)
        database.row_factory = sqlite3.Row
        yield database


def make_folder(folder: Path) -> None:
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)


def is_in_use(path: Path) -> bool:
    """Whether it is a file, or a folder that holds anything."""
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
