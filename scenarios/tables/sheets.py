"""A text file or a workbook, as sheets of delimited text."""

import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice, tee
from pathlib import Path
from typing import NamedTuple

from scenarios import limits
from scenarios.files import Encoding, reading
from warehouse.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SEPARATORS = ",;\t|"
RARE_SEPARATORS = "\x01\x1f !#$%&*+/:=@\\^~¦§\uff0c\uff1b"
HEAD_CHARACTERS = 100_000

Rows = Iterator[tuple[int, list[str]]]  # each with the number that a spreadsheet would show


class Sheet(NamedTuple):
    """A file of delimited text: the user's own, or one unpacked from a workbook."""

    path: Path
    codec: str = "utf-8"
    name: str | None = None  # in its workbook

    def count_lines(self, most: int) -> int:
        """Count without keeping anything, and stop once there are more than `most`."""
        lines = 0
        last = "\n"
        with self.path.open(encoding=self.codec) as file:
            while lines <= most and (chunk := file.read(limits.LINE_CHARACTERS)):
                if len(chunk) == limits.LINE_CHARACTERS and "\n" not in chunk:
                    raise InputError(f"a line is longer than the limit of {limits.LINE_CHARACTERS:,} characters")
                lines += chunk.count("\n")
                last = chunk[-1]
        return lines if last == "\n" else lines + 1

    def head(self) -> str:
        with self.path.open(encoding=self.codec) as file:
            return file.read(HEAD_CHARACTERS)

    def separators(self) -> str:
        """Those worth trying, the likeliest first."""
        rare = set(RARE_SEPARATORS).intersection(self.head())
        return SEPARATORS + "".join(sorted(rare)) if self.name is None else ","

    def rows(self, separator: str, strict: bool = True) -> Rows:
        """If `strict`, a stray quotation mark is refused where it joins cells or rows. "Big" box is harmless."""
        number = lines_read = width = 0
        with self.path.open(encoding=self.codec) as file:
            # The extra line lets a quotation mark that is never closed show as a row of several lines.
            lines, copy = tee(chain([file.readline().removeprefix("\ufeff")], file, ["\n"]))
            reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
            try:
                for row in reader:
                    text = next(copy)
                    if reader.line_num > lines_read + 1 or len(row) < width:
                        own_lines = [text, *islice(copy, reader.line_num - lines_read - 1)]
                        if strict and self.name is None:
                            _check_quotation_marks(own_lines, separator)
                    number += 1
                    lines_read = reader.line_num
                    yield number, row
                    width = len(row)  # by now, a table's reader has padded it to the header's
            except csv.Error as error:
                if strict:
                    cause = f"a quotation mark is out of place or never closed ({error})"
                    raise InputError(cause, f"row {number + 1}") from None


def _check_quotation_marks(lines: list[str], separator: str) -> None:
    row = next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    for cell in row:  # two stray marks make one valid cell of all the rows between them
        for line in cell.split("\n")[1:]:
            if len(row) > 1 and line.count(separator) == len(row) - 1 and any(map(str.isdigit, line)):
                raise csv.Error("it encloses whole rows")


@contextmanager
def open_sheets(path: Path, encoding: Encoding, sheet: str | None, grid: bool = False) -> Iterator[list[Sheet]]:
    """The named sheet or every visible one. Errors raised while they are open are blamed on the file."""
    with reading(path, limits.TABLE_BYTES, encoding):
        if path.suffix.lower() not in WORKBOOKS:
            if sheet is not None:
                raise InputError("a sheet is named, and this file is not a workbook")
            yield [Sheet(path, encoding.name or "utf-8")]
            return
        with tempfile.TemporaryDirectory(prefix="aisleguard-") as out:
            yield _unpacked(path, out, sheet, grid)


def _unpacked(path: Path, out: str, sheet: str | None, grid: bool) -> list[Sheet]:
    """Have `unpack.py`, in a process of its own, write the named sheet or every visible one into a folder."""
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
    return [Sheet(Path(out, f"{number}.csv"), name=name) for number, name in enumerate(json.loads(done.stdout))]
