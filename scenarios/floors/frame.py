"""Where a grid lies in the map's metres."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scenarios.schema import FloorSpec
from warehouse.arrays import Floats, Ints

TOLERANCE = 1e-6  # of a square: rounding error never moves a point or an edge into the next one


class Frame(NamedTuple):
    """A grid of cells or pixels. Its rows are counted from the top, while the map's y runs up."""

    x_m: float  # of the bottom left corner
    y_m: float
    yaw: float
    side_m: float
    rows: int

    def to_metres(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """From a position in squares, measured from the top left corner."""
        right, up = np.asarray(x) * self.side_m, (self.rows - np.asarray(y)) * self.side_m
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return self.x_m + right * cos - up * sin, self.y_m + right * sin + up * cos

    def from_metres(self, x_m: ArrayLike, y_m: ArrayLike) -> tuple[Floats, Floats]:
        """To a position in squares, measured from the top left corner."""
        east, north = np.asarray(x_m) - self.x_m, np.asarray(y_m) - self.y_m
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return (east * cos + north * sin) / self.side_m, self.rows - (north * cos - east * sin) / self.side_m


def floor_frame(floor: FloorSpec, rows: int) -> Frame:
    x_m, y_m = floor.origin_m or (0.0, 0.0)
    return Frame(x_m, y_m, floor.yaw or 0.0, floor.cell_m, rows)


def square_at(x: Floats, y: Floats) -> tuple[Ints, Ints]:
    """A point on an edge belongs to the square on its right, or above it."""
    return np.floor(x + TOLERANCE).astype(np.int64), np.floor(y - TOLERANCE).astype(np.int64)


def squares_touched(low: ArrayLike, high: ArrayLike) -> tuple[Ints, Ints]:
    """Along one axis, the first square that a span overlaps and the one after the last."""
    first = np.floor(np.asarray(low) + TOLERANCE).astype(np.int64)
    return first, np.maximum(np.ceil(np.asarray(high) - TOLERANCE).astype(np.int64), first + 1)
