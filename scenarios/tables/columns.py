"""Finding a table's header, and reading the columns under it."""

import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, islice
from operator import itemgetter
from typing import NamedTuple, TypeVar

import numpy as np

from scenarios.names import name_key, tidy
from scenarios.tables.sheets import SEPARATORS, Sheet
from warehouse.arrays import Ints
from warehouse.errors import InputError, quoted

T = TypeVar("T")
HEADER_ROWS = 100  # how far down the header may be
BATCH_ROWS = 256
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
class Layout:
    """What a kind of table holds."""

    headers: Mapping[str, Sequence[str]]  # by role: the usual names, best first
    needs: Sequence[Sequence[str]]  # one role of each
    chosen: Mapping[str, str]  # by role: the user's own name
    stand_ins: Mapping[str, str]  # by role: the key that can take the place of its column
    columns_key: str
    sheet_key: str
    most_rows: int


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]  # by role
    row_numbers: Ints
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


def read_table(sheets: list[Sheet], layout: Layout) -> Table:
    lines = {sheet: sheet.count_lines(layout.most_rows + HEADER_ROWS) for sheet in sheets}
    found = [header for sheet in sheets if (header := _best_header(sheet, layout))]
    if not found:
        raise InputError("the file is empty")
    complete = [header for header in found if not header.missing]
    if not complete:
        raise _missing_column(max(found, key=_merit), layout)
    if len(complete) > 1:
        names = " and ".join(quoted(str(header.sheet.name)) for header in complete[:5])
        raise InputError(f"the sheets {names} each hold such a table. Name one with {layout.sheet_key}")
    header = complete[0]
    if lines[header.sheet] - header.number > layout.most_rows:
        raise InputError(f"the table has more than the limit of {layout.most_rows:,} rows")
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
    return text[2:-1] if text[:2] == '="' and text[-1] == '"' else text


def _merit(header: _Header) -> tuple[bool, int, int]:
    return not header.missing, len(header.places), sum(map(bool, header.cells)) * (header.separator in SEPARATORS)


def _best_header(sheet: Sheet, layout: Layout) -> _Header | None:
    """The separator is the one that yields the columns wanted, which is surer than a guess from the data."""
    names = {**layout.headers, **{role: [name] for role, name in layout.chosen.items()}}
    taken = {_header_key(name) for name in layout.chosen.values()}
    keys = {
        role: [key for key in map(_header_key, usual) if role in layout.chosen or key not in taken]
        for role, usual in names.items()
    }
    needs = [*([role] for role in layout.chosen), *layout.needs]
    unusual = sorted(set(re.findall(r"[ :~^!#$%&*+/\\=@¦§\x01\x1f\uff0c\uff1b]", sheet.head())))
    best = None
    for separator in [*SEPARATORS, *unusual] if sheet.name is None else ",":
        for number, row in islice(sheet.rows(separator, strict=False), HEADER_ROWS):
            if len(row) > MOST_COLUMNS or (separator in unusual and set(SEPARATORS) & set("".join(row))):
                continue
            cells = [_header_key(cell) for cell in row]
            present = {role: key for role in keys for key in reversed(keys[role]) if key in cells}
            places = {role: [i for i, cell in enumerate(cells) if cell == key] for role, key in present.items()}
            missing = [roles[0] for roles in needs if not any(role in places for role in roles)]
            header = _Header(sheet, separator, number, [tidy(cell) for cell in row], places, missing)
            if not missing:
                return header
            if any(cells) and (best is None or _merit(header) > _merit(best)):
                best = header
    return best


def _missing_column(header: _Header, layout: Layout) -> InputError:
    role = header.missing[0]
    have = ", ".join(quoted(cell) for cell in header.cells[:30] if cell)
    if role in layout.chosen:
        cause = f"there is no column {quoted(layout.chosen[role])}. The columns are {have}"
    elif len(filled := list(filter(None, header.cells))) == 1 and sum(map(filled[0].count, SEPARATORS)) > 1:
        cause = f"the whole header is in one cell, {have}. Split it with Text to Columns, or use the export as it came"
    else:
        wanted = ", ".join(f'{missing} = "…"' for missing in header.missing)
        advice = f"Name yours with {layout.columns_key} = {{ {wanted} }}"
        for missing in layout.stand_ins.keys() & header.missing:
            advice += f", or give one {missing} for all rows with {layout.stand_ins[missing]}"
        cause = f'there is no column "{role}". The columns are {have}. {advice}'
    return InputError(cause, f"row {header.number}")


def _read_body(header: _Header) -> Table:
    places = {role: places[0] for role, places in header.places.items()}
    stores = [(place, defaultdict[str, int](count().__next__), array("i")) for place in places.values()]
    numbers, notes, first, last = array("i"), list[str](), list[str](), list[str]()
    units = {place: _stated_unit(header.cells[place]) for place in places.values()}
    for batch_numbers, rows in _batches(header, list(places.values()), units, notes):
        numbers.extend(batch_numbers)
        for place, known, codes in stores:
            codes.extend(map(known.__getitem__, map(itemgetter(place), rows)))
        first, last = first or rows[0], rows[-1]
    new_gap = any(not tidy(last[place]) and codes.count(codes[-1]) == 1 for place, _, codes in stores if last)
    if new_gap and TOTAL.fullmatch(next(filter(None, map(tidy, last)))):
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
    unused = {name: tidy(first[i]) for i, name in enumerate(header.cells) if i not in places.values()}
    return Table(columns, row_numbers, header.separator, unused, notes)


def _batches(
    header: _Header, places: list[int], units: dict[int, str | None], notes: list[str]
) -> Iterator[tuple[list[int], list[list[str]]]]:
    """The rows that hold data, as wide as the header, with their numbers. A row of units goes into `units`."""
    width, probe, numbers, rows, remarks = len(header.cells), places[0], [], [], []
    headings = [cell.casefold() for cell in header.cells]
    for number, row in islice(header.sheet.rows(header.separator), header.number, None):
        if len(row) != width:
            if any(map(tidy, row[width:])):
                cause = f"it has {len(row)} cells and the header has {width}, so its columns cannot be told apart"
                raise InputError(f"{cause}: {quoted(header.separator.join(row))}", f"row {number}")
            row += [""] * (width - len(row))
        if not (row[probe][:1].isdigit() and row[places[-1]]):  # which settles it quickly for a time
            cells = [tidy(cell).casefold() for cell in row[:width]]
            if cells == headings or not any(cells):  # the header comes again where exports were joined
                continue
            if cells.count("") == width - 1 and REMARK.fullmatch(max(cells)):
                remarks.append(number)
                continue
            if number == header.number + 1 and (_holds_units([cells[i] for i in places]) or _holds_units(cells)):
                notes.append(f"row {number} holds units, and was left out")
                units |= {place: _stated_unit(cells[place]) or units[place] for place in places}
                continue
        numbers.append(number)
        rows.append(row)
        if len(rows) == BATCH_ROWS:
            yield numbers, rows
            numbers, rows = [], []
    if rows:
        yield numbers, rows
    if remarks:
        more = f", with {len(remarks) - 1:,} more" * (len(remarks) > 1)
        notes.append(f"row {remarks[0]} is a rule or a footer, and was left out{more}")


def _holds_units(cells: list[str]) -> bool:
    return any(cells) and all(map(UNIT.fullmatch, cells))
