"""The Moving AI map format, with the pick and drop letters of the League of Robot Runners."""

import re

from scenarios.errors import InputError

LEGEND = {".": ".", "G": ".", "@": "#", "O": "#", "T": "#", "W": "#", "S": "P", "E": "D"}
HEADER = re.compile(r"\s*type\s+\w+\s+height\s+(\d{1,9})\s+width\s+(\d{1,9})\s+map\s*\n", re.IGNORECASE)


def to_map_text(text: str) -> str:
    """The same floor in map letters. Text that has no Moving AI header is returned as it is."""
    header = HEADER.match(text)
    if not header:
        return text
    rows, (height, width) = text[header.end() :].split(), map(int, header.groups())
    if len(rows) != height or any(len(row) != width for row in rows):
        raise InputError(f"the header promises {height} rows of {width} cells, which is not what follows", "map")
    return "\n".join(rows).translate(str.maketrans(LEGEND))
