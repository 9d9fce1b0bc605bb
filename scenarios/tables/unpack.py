"""A program that writes a workbook's sheets as 0.csv, 1.csv, … and prints their names, or an error, as JSON.

A workbook of a few kilobytes can ask for any amount of memory, through one far cell or one repeated row, and the
library that reads it then aborts its process. So it runs apart, under limits, and imports nothing of ours.
"""

import csv
import json
import re
import sys
import zipfile
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

MERGED_IN_ODS = re.compile(rb'-spanned="(?!1")')


class RefusalError(Exception):
    pass


def limit(memory: int, cpu_s: int) -> None:
    if sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, cpu_s), (resource.RLIMIT_AS, memory)):
            with suppress(ValueError):  # a stricter limit holds already
                resource.setrlimit(kind, (most, most))


def as_text(cell: Any) -> str:
    kind = type(cell)
    if kind is float:
        # The digits that a spreadsheet shows, but all those of a long order number
        return f"{cell:.0f}" if 1e15 <= cell < 1e16 else f"{cell:.15g}"
    if kind is datetime:
        return datetime.isoformat(cell, " ")
    if kind is date:  # also how a moment at midnight arrives
        return f"{cell} 00:00:00"
    if kind is timedelta:
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(getattr(cell, "value", cell))


def grid_rows(sheet: CalamineSheet, path: Path, most_cells: int) -> list[list[Any]]:
    """Every cell of a merged range gets its value: a rack drawn as one block is not mostly floor."""
    merged = []
    if path.suffix.lower() != ".ods":
        merged = sheet.merged_cell_ranges
    elif MERGED_IN_ODS.search(zipfile.ZipFile(path).read("content.xml")):
        raise RefusalError("merged cells cannot be read from an ODS file. Unmerge them, or save it as XLSX")
    height, width = (1 + max(ends) for ends in zip(sheet.end or (0, 0), *(end for _, end in merged), strict=True))
    if height * width > most_cells:
        raise RefusalError(f"the map has more than the limit of {most_cells:,} cells")
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [row + [""] * (width - len(row)) for row in rows + [[]] * (height - len(rows))]
    for (top, left), (bottom, right) in merged:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [rows[top][left]] * (right + 1 - left)
    return rows


def unpack(path: Path, out: Path, wanted: str | None, grid_cells: int | None) -> list[str]:
    workbook = CalamineWorkbook.from_path(path)
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        names = [sheet.name for sheet in sheets if sheet.name.strip().casefold() == wanted.strip().casefold()]
        if not names:
            known = ", ".join(repr(sheet.name) for sheet in sheets[:20])
            raise RefusalError(f"there is no sheet {wanted!r}. It has {known}")
    for number, name in enumerate(names):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=bool(grid_cells) and path.suffix.lower() != ".ods")
        with (out / f"{number}.csv").open("w", encoding="utf-8", newline="") as file:
            if sheet.start is not None:
                rows = grid_rows(sheet, path, grid_cells) if grid_cells else sheet.iter_rows(preserve_errors=True)
                csv.writer(file).writerows([c if type(c) is str else as_text(c) for c in row] for row in rows)
    return names


def main() -> None:
    job = json.load(sys.stdin)
    limit(job["memory"], job["cpu_s"])
    try:
        print(json.dumps({"sheets": unpack(Path(job["path"]), Path(job["out"]), job["sheet"], job["grid_cells"])}))
    except RefusalError as error:
        print(json.dumps({"error": str(error)}))
    except (CalamineError, OSError) as error:
        advice = ". Delete any stray cells far from the rest" * ("limit" in str(error))
        print(json.dumps({"error": f"cannot be read as a workbook: {error}{advice}"}))


if __name__ == "__main__":
    main()
