"""One thing that will not work, or that the supervisor cannot promise."""

from typing import NamedTuple


class Finding(NamedTuple):
    kind: str
    text: str
