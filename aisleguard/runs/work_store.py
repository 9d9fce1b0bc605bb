"""Finished work by key, in one SQLite file that one run holds at a time."""

import io
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from aisleguard.runs.storage import open_alone, prepare_database
from warehouse.errors import InputError

FORMAT = 1
SCHEMA = "CREATE TABLE work (key TEXT PRIMARY KEY, value BLOB NOT NULL);"


class Store:
    """Reads like a dict of bytes."""

    def __init__(self, path: Path | None = None) -> None:
        """Without a path, the work is kept only until the store is closed."""
        busy = InputError("another aisleguard is running a study there", file=path.parent if path else "")
        self._database = open_alone(path, busy)
        try:
            prepare_database(self._database, SCHEMA, FORMAT, path)
            # A power cut may lose the last few writes, but leaves none half done.
            self._database.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            self.close()
            raise

    def __contains__(self, key: str) -> bool:
        return self._database.execute("SELECT 1 FROM work WHERE key = ?", (key,)).fetchone() is not None

    def __getitem__(self, key: str) -> bytes:
        [(value,)] = self._database.execute("SELECT value FROM work WHERE key = ?", (key,))
        return bytes(value)

    def update(self, work: Mapping[str, bytes]) -> None:
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO work VALUES (?, ?)", work.items())

    def close(self) -> None:
        self._database.close()


def pack(fields: Mapping[str, Any]) -> bytes:
    """A line of JSON, then the bytes of each array."""
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    plain = {name: value for name, value in fields.items() if name not in arrays}
    forms = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    parts = [json.dumps([plain, forms]).encode(), b"\n", *(array.tobytes() for array in arrays.values())]
    return zlib.compress(b"".join(parts), 1)


def unpack(packed: bytes) -> dict[str, Any]:
    content = io.BytesIO(zlib.decompress(packed))
    fields, forms = json.loads(content.readline())
    for name, (dtype, shape) in forms.items():
        fields[name] = np.empty(shape, dtype)
        content.readinto(fields[name])
    return dict(fields)
