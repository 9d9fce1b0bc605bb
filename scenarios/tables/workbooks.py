"""Workbooks, unpacked to delimited text by a process of its own."""

import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scenarios import limits
from warehouse.errors import InputError


@contextmanager
def unpacked(path: Path, sheet: str | None, grid: bool) -> Iterator[dict[str, Path]]:
    """A temporary CSV file for each sheet, by its name."""
    with tempfile.TemporaryDirectory(prefix="aisleguard-") as out:
        yield {name: Path(out, f"{number}.csv") for number, name in enumerate(_unpack(path, out, sheet, grid))}


def _unpack(path: Path, out: str, sheet: str | None, grid: bool) -> list[str]:
    if _unpacked_bytes(path) > limits.WORKBOOK_BYTES:
        raise InputError(f"unpacked, it is larger than the limit of {limits.WORKBOOK_BYTES:,} bytes. Save it as CSV")
    memory = limits.GRID_WORKBOOK_MEMORY if grid else limits.WORKBOOK_MEMORY
    job = {"path": str(path), "out": out, "sheet": sheet, "grid_cells": limits.CELLS if grid else None}
    job_text = json.dumps({**job, "memory": memory, "cpu_s": limits.WORKBOOK_CPU_S})
    command = [sys.executable, "-P", str(Path(__file__).with_name("unpack.py"))]
    done = subprocess.run(command, input=job_text.encode(), capture_output=True, check=False)
    complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if done.returncode == 1 and not complaint.startswith("MemoryError"):  # an exception; a limit ends it by a signal
        raise InputError(f"cannot be read as a workbook: {complaint}")
    if done.returncode:
        cells = f"{limits.CELLS:,} cells and " * grid
        raise InputError(
            f"the workbook is past the limit of {cells}{memory / 1e9:g} GB of memory."
            " Delete any stray cells far from the rest, or save it as CSV"
        )
    answer = json.loads(done.stdout)
    if "error" in answer:
        advice = ". If it is text under a workbook's name, as some exports are, rename it to end in .csv"
        raise InputError(answer["error"] + advice * ("Cfb error" in answer["error"]))
    return list(answer["sheets"])


def _unpacked_bytes(path: Path) -> int:
    try:
        with zipfile.ZipFile(path) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError):  # XLS is no archive; the rest is refused later
        return path.stat().st_size
