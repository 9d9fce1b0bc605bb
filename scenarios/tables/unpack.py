"""A program that writes a workbook's sheets as 0.csv, 1.csv, … and prints their names as JSON.

A workbook of a few kilobytes can ask for any amount of memory, through one far cell or one repeated row, and the
library that reads it then aborts its process. So it runs apart, under limits, and imports nothing of ours.
If it exits with status 1, the last line of its standard error tells the user why.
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

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

MERGED_IN_ODS = re.compile(rb'-spanned="(?!1")')
OUT_OF_MEMORY = 3  # exit status


def set_limits(memory: int, cpu_s: int) -> None:
    if sys.platform != "win32":
        import resource

        for kind, most in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, cpu_s), (resource.RLIMIT_AS, memory)):
            with suppress(ValueError):  # a stricter limit holds already
                resource.setrlimit(kind, (most, most))


def as_text(cell: Any) -> str:
    """A cell that is not text, spelled so that the readers of delimited text understand it."""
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
        sys.exit("merged cells cannot be read from an ODS file. Unmerge them, or save it as XLSX")
    ends = [sheet.end or (0, 0), *(end for _, end in merged)]
    height = 1 + max(row for row, _ in ends)
    width = 1 + max(column for _, column in ends)
    if height * width > most_cells:
        sys.exit(f"the map has more than the limit of {most_cells:,} cells")
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [row + [""] * (width - len(row)) for row in rows + [[]] * (height - len(rows))]
    for (top, left), (bottom, right) in merged:
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [rows[top][left]] * (right + 1 - left)
    return rows


def unpack(path: Path, out: Path, wanted: str | None, grid_cells: int | None) -> list[str]:
    """Write the wanted sheet or every visible one. A grid of at most `grid_cells` keeps its margins."""
    workbook = CalamineWorkbook.from_path(path)
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if wanted is not None:
        names = [sheet.name for sheet in sheets if sheet.name.strip().casefold() == wanted.strip().casefold()]
        if not names:
            known = ", ".join(repr(sheet.name) for sheet in sheets[:20])
            sys.exit(f"there is no sheet {wanted!r}. It has {known}")
    for number, name in enumerate(names):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=bool(grid_cells) and path.suffix.lower() != ".ods")
        with (out / f"{number}.csv").open("w", encoding="utf-8", newline="") as file:
            if sheet.start is not None:
                rows = grid_rows(sheet, path, grid_cells) if grid_cells else sheet.iter_rows(preserve_errors=True)
                csv.writer(file).writerows([c if type(c) is str else as_text(c) for c in row] for row in rows)
    return names


def main(path: Path, job: dict[str, Any]) -> None:
    set_limits(job["memory"], job["cpu_s"])
    advice = "If it is text under a workbook's name, as some exports are, rename it to end in .csv"
    try:
        size = path.stat().st_size
        if zipfile.is_zipfile(path):  # as all but XLS are
            advice = "If it has stray cells far from the rest, delete them"
            size = sum(member.file_size for member in zipfile.ZipFile(path).infolist())
        if size > job["bytes"]:
            sys.exit(f"unpacked, it is larger than the limit of {job['bytes']:,} bytes. Save it as CSV")
        print(json.dumps(unpack(path, Path(job["out"]), job["sheet"], job["grid_cells"])))
    except MemoryError:
        sys.exit(OUT_OF_MEMORY)
    except SystemExit:
        raise
    except BaseException as error:  # the library's panics are no Exception
        sys.exit(f"cannot be read as a workbook: {' '.join(str(error).split())}. {advice}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), json.load(sys.stdin))
