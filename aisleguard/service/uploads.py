"""A scenario and its files, from a form to a folder of their own."""

import io
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, BinaryIO

from fastapi import Depends, File, Form, Request, UploadFile
from fastapi.concurrency import run_in_threadpool

from aisleguard.runs.faults import disk_faults_stop
from aisleguard.service import settings
from warehouse.errors import InputError

PLAIN_PART = re.compile(r"[^\\:\x00-\x1f]+")
LONGEST_NAME = 240  # in bytes


@dataclass(frozen=True)
class Upload:
    folder: Path  # removed when the request ends, unless it has been moved
    request: dict[str, Any]


async def _receive(
    request: Request,
    scenario: Annotated[UploadFile | str, File(description="The scenario, as a TOML file or its text.")],
    files: Annotated[list[UploadFile] | None, File(description="The files that it names, by those names.")] = None,
    seeds: Annotated[int | None, Form(ge=1)] = None,
    shifts: Annotated[int | None, Form(ge=1)] = None,
) -> AsyncIterator[Upload]:
    if len(files or ()) > settings.FILES:
        raise InputError(f"there are more than the limit of {settings.FILES}", "files")
    if isinstance(scenario, str):
        scenario = UploadFile(io.BytesIO(scenario.encode()))
    names = [PurePosixPath((scenario.filename or "scenario.toml").replace("\\", "/")).name]
    names += [file.filename or "" for file in files or ()]
    names = [_checked(name) for name in names]
    incoming = request.app.state.service.settings.incoming
    with disk_faults_stop(), tempfile.TemporaryDirectory(dir=incoming, ignore_cleanup_errors=True) as folder:
        for name, file in zip(names, [scenario, *(files or ())], strict=True):
            await run_in_threadpool(_save, file.file, Path(folder), name)
        yield Upload(Path(folder), {"scenario": names[0], "files": names[1:], "seeds": seeds, "shifts": shifts})


Uploaded = Annotated[Upload, Depends(_receive)]


def _checked(name: str) -> str:
    path = PurePosixPath(name)
    is_plain = all(part != ".." and PLAIN_PART.fullmatch(part) for part in path.parts)
    if not path.parts or path.is_absolute() or not is_plain or len(name.encode()) > LONGEST_NAME:
        raise InputError(f"{name!r} will not do. Send each file under a name such as data/orders.csv", "files")
    return str(path)


def _save(source: BinaryIO, folder: Path, name: str) -> None:
    try:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("xb") as file:
            shutil.copyfileobj(source, file)
            file.flush()
            os.fsync(file.fileno())
    except (FileExistsError, NotADirectoryError):
        raise InputError("two of the files have this name", file=name) from None
