"""Finding a table's header, and reading the columns under it."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import NamedTuple, TypeVar

import numpy as np

from scenarios.names import name_key, tidy
from scenarios.tables.sheets import SEPARATORS, Rows, Sheet
from warehouse.arrays import Bools, Ints
from warehouse.errors import InputError, quoted

T = TypeVar("T")
HEADER_ROWS = 100  # how far down the header may be
MOST_COLUMNS = 16_384
TOTAL = re.compile(r"(grand )?(totals?|totale|totaal|sum|summe|gesamt\w*|итого|合计|合計)\W*(\d.*)?", re.IGNORECASE)
UNIT_NAMES = {
    "ms": "ms msec millis milliseconds", "s": "s sec secs seconds", "min": "min mins minutes", "h": "h hrs hours",
    "days": "days", "m": "m metres meters", "cm": "cm", "mm": "mm", "cells": "cells",
}  # fmt: skip
UNITS = {name: unit for unit, names in UNIT_NAMES.items() for name in names.split()}
UNIT = re.compile(rf"|-+|[\[(]?({'|'.join(UNITS)}|[ymdhs]+([-/.: ][ymdhs]+)+)[\])]?", re.IGNORECASE)
# The lines that database clients and report writers put between rows and after them
REMARK = re.compile(
    r"[-+=_| ]{3,}|\(?\d+ (rows?|records?|row\(s\))( affected| selected)?[.)]?|page \d+ of \d+|\W*end of report\W*"
    r"|(report )?(generated|printed|exported)( by| on| at|:).*|completion time:.*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Column:
    """Each distinct text is kept, and later understood, once: a million rows name a few thousand stations."""

    header: str
    texts: list[str]  # in order of first appearance
    codes: Ints  # [row] index into texts
    row_numbers: Ints
    unit: str | None = None  # as its header or a row of units states

    def error(self, code: int, cause: str) -> InputError:
        """Blame the first row that holds this text."""
        return InputError(cause, f"row {self.row_of(code)}, column {quoted(self.header)}")

    def refuse(self, wrong: Bools, complaint: str) -> None:
        """If any row is wrong, raise an error that quotes the first and goes on with the complaint."""
        if wrong.any():
            code = int(self.codes[wrong.argmax()])
            raise self.error(code, f"{quoted(self.texts[code])} {complaint}")

    def row_of(self, code: int) -> int:
        return int(self.row_numbers[np.argmax(self.codes == code)])

    def text(self, index: int) -> str:
        return self.texts[int(self.codes[index])]

    def parse(self, understand: Callable[[str], T], if_empty: T | None = None) -> list[T]:
        """One value for each distinct text. A ValueError becomes an error that names the row."""
        values: list[T] = []
        try:
            for text in self.texts:
                if text:
                    values.append(understand(text))
                elif if_empty is not None:
                    values.append(if_empty)
                else:
                    raise ValueError("the cell is empty. Fill it in, or delete the row")
        except ValueError as error:
            raise self.error(len(values), str(error)) from None
        return values


@dataclass(frozen=True)
class ColumnsWanted:
    """What a kind of table holds."""

    headers: Mapping[str, Sequence[str]]  # by role: the usual names, best first
    needs: Sequence[Sequence[str]]  # one role of each
    chosen: Mapping[str, str]  # by role: the user's own name
    stand_ins: Mapping[str, str]  # by role: the key that can take the place of its column
    columns_key: str
    sheet_key: str
    most_rows: int


@dataclass(frozen=True)
class ColumnsRead:
    """The wanted columns of one table, and notes on the rows that were left out."""

    columns: dict[str, Column]  # by role
    separator: str
    unused: dict[str, str]  # the first row's other cells, by header
    notes: list[str]


class _Header(NamedTuple):
    sheet: Sheet
    separator: str
    number: int
    cells: list[str]
    places: dict[str, list[int]]  # by role
    missing: list[str]


def read_table(sheets: list[Sheet], wanted: ColumnsWanted) -> ColumnsRead:
    """Find the one sheet, separator and header row that give the wanted columns, and read those."""
    lines = {sheet: sheet.count_lines(wanted.most_rows + HEADER_ROWS) for sheet in sheets}
    found = list(filter(None, (_best_header(sheet, wanted) for sheet in sheets)))
    if not found:
        raise InputError("the file is empty")
    complete = [header for header in found if not header.missing]
    if not complete:
        raise _missing_column(max(found, key=_merit), wanted)
    if len(complete) > 1:
        names = " and ".join(quoted(str(header.sheet.name)) for header in complete[:5])
        raise InputError(f"the sheets {names} each hold such a table. Name one with {wanted.sheet_key}")
    header = complete[0]
    if lines[header.sheet] - header.number > wanted.most_rows:
        raise InputError(f"the table has more than the limit of {wanted.most_rows:,} rows")
    for places in header.places.values():
        if len(places) > 1:
            cause = f"{len(places)} columns are headed {quoted(header.cells[places[0]])}. Rename all but one"
            raise InputError(cause, f"row {header.number}")
    return _read_body(header)


def _header_key(text: str) -> str:
    return re.sub(r"^#(?=.)|[ _\-()\[\]]", "", name_key(text))


def _stated_unit(text: str) -> str | None:
    return UNITS.get(re.split(r"[ _(\[]", text.lower().rstrip(")] "))[-1])


def _value(cell: str) -> str:
    """Exports write ="007" to keep a spreadsheet from reading a code as a number."""
    text = tidy(cell)
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def _merit(header: _Header) -> tuple[int, int]:
    """Of rows that lack a column, the one to name in the message has the most wanted columns, then the most cells."""
    filled = sum(map(bool, header.cells)) if header.separator in SEPARATORS else 0
    return len(header.places), filled


def _best_header(sheet: Sheet, wanted: ColumnsWanted) -> _Header | None:
    """The separator is the one that yields the columns wanted. A sniffer is misled by titles and decimal commas."""
    chosen = {role: [_header_key(name)] for role, name in wanted.chosen.items()}
    usual = {role: map(_header_key, names) for role, names in wanted.headers.items()}
    keys = {role: [key for key in usual[role] if [key] not in chosen.values()] for role in usual} | chosen
    needs = [*([role] for role in chosen), *wanted.needs]
    best = None
    for separator in sheet.separators():
        for number, row in islice(sheet.rows(separator, strict=False), HEADER_ROWS):
            if len(row) > MOST_COLUMNS or (separator not in SEPARATORS and set(SEPARATORS) & set("".join(row))):
                continue
            cells = [_header_key(cell) for cell in row]
            places = _places(cells, keys)
            missing = [roles[0] for roles in needs if places.keys().isdisjoint(roles)]
            header = _Header(sheet, separator, number, [tidy(cell) for cell in row], places, missing)
            if not missing:
                return header
            if any(cells) and (best is None or _merit(header) > _merit(best)):
                best = header
    return best


def _places(cells: list[str], keys: dict[str, list[str]]) -> dict[str, list[int]]:
    """For each role that a row has, where the best of its names stands."""
    best = {role: next(filter(cells.__contains__, keys[role]), None) for role in keys}
    return {role: [i for i, cell in enumerate(cells) if cell == key] for role, key in best.items() if key is not None}


def _missing_column(header: _Header, wanted: ColumnsWanted) -> InputError:
    role = header.missing[0]
    have = ", ".join(quoted(cell) for cell in header.cells[:30] if cell)
    filled = [cell for cell in header.cells if cell]
    if role in wanted.chosen:
        cause = f"there is no column {quoted(wanted.chosen[role])}. The columns are {have}"
    elif len(filled) == 1 and sum(map(filled[0].count, SEPARATORS)) > 1:
        cause = f"the whole header is in one cell, {have}. Split it with Text to Columns, or use the export as it came"
    else:
        keys = ", ".join(f'{missing} = "…"' for missing in header.missing)
        advice = f"Name yours with {wanted.columns_key} = {{ {keys} }}"
        for missing in wanted.stand_ins.keys() & header.missing:
            advice += f", or give one {missing} for all rows with {wanted.stand_ins[missing]}"
        cause = f'there is no column "{role}". The columns are {have}. {advice}'
    return InputError(cause, f"row {header.number}")


def _read_body(header: _Header) -> ColumnsRead:
    places = {role: places[0] for role, places in header.places.items()}
    units = {place: _stated_unit(header.cells[place]) for place in places.values()}
    # For each column: its place, a code for each distinct text, and the code in each row
    stores = [(place, defaultdict[str, int](count().__next__), array("i")) for place in places.values()]
    numbers = array("i")
    notes: list[str] = []
    first = last = list[str]()
    for number, last in _data_rows(header, list(places.values()), units, notes):
        first = first or last
        numbers.append(number)
        for place, known, codes in stores:
            codes.append(known[last[place]])
    # A total leaves empty a cell that every other row fills.
    has_new_gap = last and any(not tidy(last[place]) and codes.count(codes[-1]) == 1 for place, _, codes in stores)
    if has_new_gap and TOTAL.fullmatch(next(filter(None, map(tidy, last)))):
        notes.append(f"row {numbers.pop()} is a total, and was left out")
        for _, known, codes in stores:
            if codes.pop() not in codes:
                known.popitem()
    if not numbers:
        raise InputError("there are no rows under the header", f"row {header.number}")
    row_numbers = np.asarray(numbers)
    columns = {
        role: Column(header.cells[place], list(map(_value, known)), np.asarray(codes), row_numbers, units[place])
        for role, (place, known, codes) in zip(places, stores, strict=True)
    }
    unused = {name: tidy(first[i]) for i, name in enumerate(header.cells) if i not in units}
    return ColumnsRead(columns, header.separator, unused, notes)


def _data_rows(header: _Header, places: list[int], units: dict[int, str | None], notes: list[str]) -> Rows:
    """The rows that hold data, as wide as the header. A row of units goes into `units`."""
    width = len(header.cells)
    headings = [cell.casefold() for cell in header.cells]
    remarks = []
    for number, row in islice(header.sheet.rows(header.separator), header.number, None):
        if len(row) != width:
            if any(map(tidy, row[width:])):
                cause = f"it has {len(row)} cells and the header has {width}, so its columns cannot be told apart"
                raise InputError(f"{cause}: {quoted(header.separator.join(row))}", f"row {number}")
            row += [""] * (width - len(row))
        if row[places[0]][:1].isdigit() and row[places[-1]]:  # the quick way, for a row that starts with its time
            yield number, row
            continue
        cells = [tidy(cell).casefold() for cell in row[:width]]
        if cells == headings or not any(cells):  # the header comes again where exports were joined
            continue
        if cells.count("") == width - 1 and REMARK.fullmatch(max(cells)):
            remarks.append(number)
        elif number == header.number + 1 and (_holds_units([cells[i] for i in places]) or _holds_units(cells)):
            notes.append(f"row {number} holds units, and was left out")
            units |= {place: _stated_unit(cells[place]) or units[place] for place in places}
        else:
            yield number, row
    if remarks:
        more = f", with {len(remarks) - 1:,} more" if len(remarks) > 1 else ""
        notes.append(f"row {remarks[0]} is a rule or a footer, and was left out{more}")


def _holds_units(cells: list[str]) -> bool:
    return any(cells) and all(map(UNIT.fullmatch, cells))
