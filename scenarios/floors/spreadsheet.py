"""Floors drawn in a spreadsheet, with one code a cell."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, islice, pairwise

from scenarios import limits
from scenarios.files import Encoding, Folder
from scenarios.floors.grid import Drawing, Grid, as_grid, check_size
from scenarios.names import Names, tidy
from scenarios.schema import ScenarioSpec
from scenarios.tables.sheets import SEPARATORS, Rows, Sheet, open_sheets
from warehouse.errors import InputError, quoted
from warehouse.floor import LETTERS

EMPTY = " "
SAMPLE_ROWS = 50


class _Codes(dict[str, str | None]):
    """The map letter for each text that a cell holds, or None."""

    def __init__(self, legend: Mapping[str, str]) -> None:
        self.legend = Names(legend.items())
        self.plain = Names(zip(LETTERS, LETTERS, strict=True))

    def __missing__(self, cell: str) -> str | None:
        code = tidy(cell)
        letter = self.legend.exact.get(code) or self.plain.exact.get(code) or self.legend.get(code)
        with suppress(ValueError):  # -1.000e+00
            letter = letter or self.legend.get(str(float(code)))
        self[cell] = (letter or self.plain.get(code)) if code else EMPTY
        return self[cell]


def read_floor(spec: ScenarioSpec, folder: Folder, notes: list[str]) -> Drawing:
    """Read the one sheet that holds a drawing, without its title and its numbered edges."""
    floor = spec.floor
    legend = floor.legend or {}
    encoding = Encoding(floor.encoding, "floor.encoding")
    with open_sheets(folder.file(str(floor.file)), encoding, floor.sheet, grid=True) as sheets:
        codes = _Codes(legend)
        filled = [sheet for sheet in sheets if sheet.count_lines(limits.CELLS)]
        if len(filled) > 1:
            filled = [sheet for sheet in filled if _is_drawing(sheet, codes)] or filled
        if len(filled) > 1:
            names = ", ".join(quoted(str(sheet.name)) for sheet in filled[:20])
            raise InputError(f"it has the sheets {names}. Name the one that holds the floor with floor.sheet")
        rows = _letter_rows(filled[0], codes, notes) if filled else {}
        if not any(row.strip() for row in rows.values()):
            raise InputError("the map is empty")
        return Drawing(_without_gaps(rows, legend.get(""), notes))


def _is_drawing(sheet: Sheet, codes: _Codes) -> bool:
    """Mostly codes, unlike a sheet of notes, of stations or of what the codes mean."""
    cells = chain.from_iterable(row for _, row in islice(sheet.rows(","), SAMPLE_ROWS))
    letters = [codes[cell] for cell in cells if cell]
    return letters.count(None) < len(letters) / 3


def _letter_rows(sheet: Sheet, codes: _Codes, notes: list[str]) -> dict[int, str]:
    """By row number, each with a space for an empty cell."""
    separator = max(SEPARATORS, key=sheet.head().count) if sheet.name is None else ","
    rows: dict[int, str] = {}
    width = 0
    for number, row in _without_rulers(sheet.rows(separator), codes, notes):
        unknown = [cell for cell in row if codes[cell] is None]
        if unknown and not width and _is_title(row, unknown):
            notes.append(f"Row {number} of the floor, {quoted(unknown[0])}, was taken for a title.")
        elif unknown:
            cause = f"unknown code {quoted(unknown[0])}. Draw with {LETTERS}, or say what it means"
            cause += f', as floor.legend = {{ {quoted(tidy(unknown[0]))} = "#" }}'
            raise InputError(cause, _cell_name(number, row.index(unknown[0])))
        elif len(row) > 1 or "".join(row).strip():
            rows[number] = "".join([str(codes[cell]) for cell in row]).rstrip()
            width = max(width, len(rows[number]))
            check_size(len(rows) if rows[number] else 1, width)
            check_size(number, 1)
    return rows


def _without_rulers(rows: Rows, codes: _Codes, notes: list[str]) -> Rows:
    """Leave out a first row that numbers the columns, and a column to its left that numbers the rows."""
    for number, row in rows:
        cells = [tidy(cell) for cell in row]
        filled = list(filter(None, cells))
        if len(filled) > 2 and _counts(filled) and any(codes[cell] is None for cell in filled):
            notes.append(f"Row {number} of the floor numbers the columns, and was left out.")
            break
        yield number, row
        if any(codes[cell] is not None for cell in filled):
            yield from rows
    else:
        return
    left = cells.index(filled[0])
    labels: list[str] = []
    for number, row in rows:
        labels = [*labels[-1:], *filter(None, map(tidy, row[:left]))]
        if not _counts(labels):
            cause = "the columns are numbered from the next one on, and this cell is not the row's number"
            raise InputError(f"{cause}. Delete the numbers", _cell_name(number, left - 1))
        yield number, [""] * left + row[left:]


def _counts(cells: list[str]) -> bool:
    """Whole numbers that go up or down in ones."""
    if not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    return {int(after) - int(before) for before, after in pairwise(cells)} in (set(), {1}, {-1})


def _is_title(row: list[str], unknown: list[str]) -> bool:
    """Words, alone in their row. A long run of one word is more likely a wall whose code is not in the legend."""
    alone = len(unknown) == sum(bool(tidy(cell)) for cell in row)
    words = len(tidy(unknown[0])) > 3 and any(map(str.isalpha, unknown[0]))
    return alone and words and (len(unknown) <= 2 or " " in tidy(unknown[0]))


def _without_gaps(rows: dict[int, str], empty: str | None, notes: list[str]) -> Grid:
    drawn = {number: row for number, row in rows.items() if row}
    left = min(len(row) - len(row.lstrip()) for row in drawn.values())
    right = max(map(len, drawn.values()))
    used = set("".join(drawn.values()))
    if empty is None and "." not in used and "#" in used:  # walls and stations were drawn, and the floor left blank
        empty = "."
        if any(EMPTY in row.ljust(right)[left:] for row in drawn.values()):
            notes.append("Empty cells of the floor were read as open floor. Colours are not read.")
    first, last = min(drawn), max(drawn)
    inner = {number: row for number, row in rows.items() if first <= number <= last}
    if empty is not None:
        drawn = inner
    elif gaps := inner.keys() - drawn.keys():
        notes.append(f"Row {min(gaps)} is empty. Such rows are left out of the floor, and colours are not read.")
    if "X" in used and "#" not in used:
        notes.append('X is restricted floor, which a robot can enter. For walls, set floor.legend = { X = "#" }.')
    check_size(len(drawn), right - left)
    lines = [row.ljust(right)[left:].replace(EMPTY, empty or EMPTY) for row in drawn.values()]
    for number, line in zip(drawn, lines, strict=True):
        if EMPTY in line:
            cause = 'the cell is empty. Fill it in, or say what empty cells mean, as floor.legend = { "" = "#" }'
            raise InputError(cause, _cell_name(number, left + line.index(EMPTY)))
    return as_grid(lines)


def _cell_name(row: int, column: int) -> str:
    letters = ""
    rest = column + 1
    while rest:
        rest, digit = divmod(rest - 1, 26)
        letters = chr(ord("A") + digit) + letters
    return f"row {row}, column {letters}"
