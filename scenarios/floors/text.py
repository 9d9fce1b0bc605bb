"""Floors written with one character a cell: map letters, and the Moving AI format."""

import re
from collections.abc import Mapping

from scenarios import limits
from scenarios.files import Encoding, Folder, blamed_on, read_text
from scenarios.floors.grid import Drawing, Grid, as_grid, check_size
from scenarios.schema import ScenarioSpec
from warehouse.errors import InputError, quoted
from warehouse.floor import LETTERS

IMAGE_SUFFIXES = (".pgm", ".png", ".bmp", ".jpg", ".jpeg")
# S and E are the pick and drop points of the League of Robot Runners.
MOVING_AI = {".": ".", "G": ".", "@": "#", "O": "#", "T": "#", "W": "#", "S": "P", "E": "D"}
MOVING_AI_HEADER = re.compile(r"\s*type\s+\w+\s+height\s+(\d{1,12})\s+width\s+(\d{1,12})\s+map\s", re.IGNORECASE)


def read_floor(spec: ScenarioSpec, folder: Folder, notes: list[str]) -> Drawing:
    """Read `floor.map`, or a file whose suffix no other reader claims."""
    floor = spec.floor
    if floor.file is None:
        return Drawing(_parse_map(floor.map or "", floor.legend or {}, "floor.map"))
    path = folder.file(floor.file)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise InputError("an image has no scale. Name the map's YAML file, which names the image", "floor.file")
    with blamed_on(path):
        if floor.sheet is not None:
            raise InputError("a sheet is named, and this file is not a workbook")
        text = read_text(path, limits.SCENARIO_BYTES, Encoding(floor.encoding, "floor.encoding"))
        return Drawing(_parse_map(text, floor.legend or {}, "map"))


def _parse_map(text: str, legend: Mapping[str, str], place: str) -> Grid:
    letters = dict(zip(LETTERS, LETTERS, strict=True))
    if header := MOVING_AI_HEADER.match(text):
        height, width = map(int, header.groups())
        check_size(height, width, place)
        text = text[header.end() :]
        letters |= MOVING_AI
    letters |= {code: letter for code, letter in legend.items() if len(code) == 1}
    check_size(1, len(text) - sum(map(text.count, " \t\r\n")), place)
    padding = "".join(set(" \t\r\u00a0") - letters.keys())
    lines = (line[0].strip(padding) for line in re.finditer(r"[^\n]+", text))
    rows = [line for line in lines if line]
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
