"""A text file or a workbook, as sheets of delimited text."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from scenarios import limits
from scenarios.files import Encoding, reading
from warehouse.errors import InputError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Sheet:
    path: Path
    codec: str = "utf-8"
    name: str | None = None  # in its workbook

    def count_lines(self, most: int) -> int:
        """Count without keeping anything, and stop once there are more than `most`."""
        lines, last = 0, "\n"
        with self.path.open(encoding=self.codec) as file:
            while lines <= most and (chunk := file.read(limits.LINE_CHARACTERS)):
                if len(chunk) == limits.LINE_CHARACTERS and "\n" not in chunk:
                    raise InputError(f"a line is longer than the limit of {limits.LINE_CHARACTERS:,} characters")
                lines, last = lines + chunk.count("\n"), chunk[-1]
        return lines + (last != "\n")

    def head(self) -> str:
        with self.path.open(encoding=self.codec) as file:
            return file.read(100_000)

    def rows(self, separator: str, strict: bool = True) -> Iterator[tuple[int, list[str]]]:
        """Rows with the numbers that a spreadsheet would show."""
        number = lines = lines_reread = 0
        row: list[str] = []
        with self.path.open(encoding=self.codec) as file, self.path.open(encoding=self.codec) as again:
            if file.read(1) != "\ufeff":
                file.seek(0)
            reader = csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict)
            while True:
                try:
                    for row in reader:
                        if reader.line_num > lines + 1 and strict and self.name is None:
                            _refuse_swallowed_rows(row, separator)
                        number, lines = number + 1, reader.line_num
                        yield number, row
                    return
                except csv.Error as error:
                    if not strict:
                        return
                    # Many exports leave quotation marks unescaped, as in "Big" box. That is harmless within one cell.
                    width, row = len(row), []
                    if "expected after" in str(error) and reader.line_num == lines + 1:
                        line = next(islice(again, lines - lines_reread, None)).removeprefix("\ufeff")
                        row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
                    if not row or row[-1].endswith("\n") or len(row) < width:
                        cause = f"a quotation mark is out of place or never closed ({error})"
                        raise InputError(cause, f"row {number + 1}") from None
                    number, lines, lines_reread = number + 1, lines + 1, lines + 1
                    yield number, row


def _refuse_swallowed_rows(row: list[str], separator: str) -> None:
    """Two stray quotation marks make one valid cell of all the rows between them."""
    for cell in row:
        for line in cell.split("\n")[1:]:
            if line.count(separator) == len(row) - 1 > 0 and any(map(str.isdigit, line)):
                raise csv.Error("it encloses whole rows")


@contextmanager
def open_sheets(path: Path, encoding: Encoding, sheet: str | None, grid: bool = False) -> Iterator[list[Sheet]]:
    """The named sheet or every visible one. Errors raised while they are open are blamed on the file."""
    with reading(path, limits.TABLE_BYTES, encoding):
        if path.suffix.lower() not in WORKBOOKS:
            if sheet is not None:
                raise InputError("a sheet is named, and this file is not a workbook")
            yield [Sheet(path, encoding.codec)]
            return
        from scenarios.tables.workbooks import unpacked

        with unpacked(path, sheet, grid) as files:
            yield [Sheet(file, name=name) for name, file in files.items()]
