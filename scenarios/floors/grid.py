"""What every reader of a floor file returns: a grid of map letters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from scenarios import limits
from scenarios.floors.frame import Frame
from warehouse.arrays import Bools
from warehouse.errors import InputError
from warehouse.floor import STATION_LETTERS

Grid = NDArray[np.bytes_]  # [y, x] map letters
STATION_KINDS = {letter.encode(): kind for kind, letter in STATION_LETTERS.items()}


class Occupancy(NamedTuple):
    """The pixels of a robot's map. One that is neither free nor occupied is unknown."""

    frame: Frame
    free: Bools
    occupied: Bools
    free_grey: bool  # some of the grey that usually means unknown is free, by the file's threshold


class Drawing(NamedTuple):
    """A floor as its file has it, before the scenario's stations, mask and zones are added."""

    grid: Grid
    pixels: Occupancy | None = None  # if it was reduced from any: a mask may repeat their walls


def check_size(height: int, width: int, place: str = "", advice: str = "") -> None:
    """Refuse a grid of more cells than the limit, before it is built."""
    if height * width > limits.CELLS:
        raise InputError(f"the map has more than the limit of {limits.CELLS:,} cells{advice}", place)


def as_grid(rows: Sequence[str]) -> Grid:
    return np.frombuffer("".join(rows).encode("ascii"), "S1").reshape(len(rows), -1).copy()
