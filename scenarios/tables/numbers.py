"""Columns of numbers, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from functools import partial

import numpy as np

from scenarios.tables.columns import Column
from warehouse.arrays import Floats
from warehouse.errors import quoted

MARK_NAMES = {".": "point", ",": "comma"}
STYLES = {  # by decimal mark
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
SHORTENED = re.compile(r"\d(?:[.,]\d{1,5})?E\+(?:09|[1-9]\d)")


def refuse_shortened(text: str) -> None:
    """A spreadsheet saves a long number as it shows it, such as 1.71E+09, and its other digits are gone."""
    if SHORTENED.fullmatch(text):
        raise ValueError(f"{quoted(text)} has lost its last digits, as in a spreadsheet. Use the export as it came")


def _plain(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("−", "-")


def is_number(text: str) -> bool:
    return any(style.fullmatch(_plain(text)) for style in STYLES.values())


def _number(text: str, mark: str) -> float:
    plain = _plain(text)
    if not STYLES[mark].fullmatch(plain):
        style = f" with a decimal {MARK_NAMES[mark]}, as the others are" if is_number(text) else ""
        raise ValueError(f"{quoted(text)} is not a number{style}")
    digits = plain.replace("," if mark == "." else ".", "").replace(" ", "").replace("'", "").replace("’", "")
    value = float(digits.replace(",", "."))
    if not math.isfinite(value):
        raise ValueError(f"{quoted(text)} is too large")
    return value


def read_numbers(column: Column, mark: str) -> Floats:
    """The number in each row, given the decimal mark."""
    return np.array(column.parse(partial(_number, mark=mark)))[column.codes]


def decimal_mark(column: Column) -> tuple[str, int | None]:
    """The column's mark. If every value could be read either way, as 1.234 can, also the code of the first such."""
    doubtful = None
    for code, text in enumerate(map(_plain, column.texts)):
        if "." in text or "," in text:
            marks = [mark for mark, style in STYLES.items() if style.fullmatch(text)]
            if len(marks) == 1:
                return marks[0], None
            if marks and doubtful is None:
                doubtful = code
    has_comma = doubtful is not None and "," in column.texts[doubtful]
    return ("," if has_comma else "."), doubtful
