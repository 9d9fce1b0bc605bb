"""Floors written with one character a cell: map letters, and the Moving AI format."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from scenarios import limits
from warehouse.errors import InputError, quoted
from warehouse.floor import LETTERS

Grid = NDArray[np.bytes_]  # [y, x] map letters

# S and E are the pick and drop points of the League of Robot Runners.
MOVING_AI = {".": ".", "G": ".", "@": "#", "O": "#", "T": "#", "W": "#", "S": "P", "E": "D"}
MOVING_AI_HEADER = re.compile(r"\s*type\s+\w+\s+height\s+(\d{1,12})\s+width\s+(\d{1,12})\s+map\s", re.IGNORECASE)


def check_size(height: int, width: int, place: str = "", advice: str = "") -> None:
    if height * width > limits.CELLS:
        raise InputError(f"the map has more than the limit of {limits.CELLS:,} cells{advice}", place)


def as_grid(rows: Sequence[str]) -> Grid:
    return np.frombuffer("".join(rows).encode("ascii"), "S1").reshape(len(rows), -1).copy()


def parse_map(text: str, legend: Mapping[str, str], place: str) -> Grid:
    letters = dict(zip(LETTERS, LETTERS, strict=True))
    if header := MOVING_AI_HEADER.match(text):
        height, width = map(int, header.groups())
        check_size(height, width, place)
        text, letters = text[header.end() :], letters | MOVING_AI
    letters |= {code: letter for code, letter in legend.items() if len(code) == 1}
    check_size(1, len(text) - sum(map(text.count, " \t\r\n")), place)
    padding = "".join(set(" \t\r\u00a0") - letters.keys())
    rows = [row for line in re.finditer(r"[^\n]+", text) if (row := line[0].strip(padding))]
    if not rows:
        raise InputError("the map is empty", place)
    check_size(len(rows), len(rows[0]), place)
    for y, row in enumerate(rows):
        if unknown := set(row) - letters.keys():
            x = min(row.index(letter) for letter in unknown)
            cause = f"unknown letter {quoted(row[x])}. A map is drawn with {LETTERS}, and floor.legend adds others"
            raise InputError(cause, f"{place}, x={x}, y={y}")
        if len(row) != len(rows[0]):
            raise InputError(f"this row has {len(row)} cells and the first has {len(rows[0])}", f"{place}, y={y}")
    if header and (len(rows), len(rows[0])) != (height, width):
        cause = f"the header says {height} rows of {width} cells, and {len(rows)} rows of {len(rows[0])} follow"
        raise InputError(cause, place)
    table = str.maketrans(letters)
    return as_grid([row.translate(table) for row in rows])
