"""Workbooks, unpacked to delimited text by a process of its own."""

import json
import subprocess
import sys
from pathlib import Path

from scenarios import limits
from warehouse.errors import InputError


def unpack_workbook(path: Path, out: str, sheet: str | None, grid: bool) -> list[str]:
    """Write the named sheet, or every visible one, into a folder as 0.csv, 1.csv, … and return their names."""
    memory = limits.GRID_WORKBOOK_MEMORY if grid else limits.WORKBOOK_MEMORY
    job = {"out": out, "sheet": sheet, "grid_cells": limits.CELLS if grid else None}
    job_text = json.dumps({**job, "bytes": limits.WORKBOOK_BYTES, "memory": memory, "cpu_s": limits.WORKBOOK_CPU_S})
    command = [sys.executable, "-P", "-Xutf8", str(Path(__file__).with_name("unpack.py")), str(path)]
    done = subprocess.run(command, input=job_text.encode(), capture_output=True, check=False)
    if done.returncode == 1:  # a limit ends it by a signal, or with another status
        raise InputError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    if done.returncode:
        cells = f"{limits.CELLS:,} cells and " if grid else ""
        cause = f"the workbook is past the limit of {cells}{memory / 1e9:g} GB of memory"
        raise InputError(f"{cause}. Delete any stray cells far from the rest, or save it as CSV")
    return list(json.loads(done.stdout))
