"""From the pixels of an occupancy map to the cells of a floor."""

import math

import numpy as np

from scenarios.floors.frame import TOLERANCE, Frame, square_at, squares_touched
from scenarios.floors.grid import Occupancy, check_size
from warehouse.arrays import Bools, Floats, Ints

PIXELS_AT_ONCE = 500_000


def drivable_cells(site_map: Occupancy, cell_m: float, diameter_m: float) -> Bools:
    """Where a round robot fits at the cell's centre, and on the way to each drivable cell beside it."""
    side = cell_m / site_map.frame.side_m  # in pixels, as all lengths below
    radius = diameter_m / 2 / site_map.frame.side_m
    height, width = (max(1, math.ceil(pixels / side - TOLERANCE)) for pixels in site_map.free.shape)
    check_size(height, width, advice=f" at {cell_m:g} m a cell. Raise floor.cell_m")
    # Upside down, so that cells start at the map's origin. One blocked pixel stands for all that is off the map.
    blocked = np.pad(~site_map.free[::-1], (0, 1), constant_values=True)
    across, up = (np.arange(width) + 0.5) * side, (np.arange(height) + 0.5) * side
    free = _fits(blocked, up, across, radius) if height <= width else _fits(blocked.T, across, up, radius).T
    _close_thin_walls(free, blocked, up, across, side, radius)
    _close_thin_walls(free.T, blocked.T, across, up, side, radius)
    return free[::-1]


def _spans(low: Floats, high: Floats, pixels: int) -> tuple[Ints, Ints]:
    first, after = squares_touched(low, high)
    return np.clip(first, 0, pixels - 1), np.clip(after, 1, pixels)


def _fits(blocked: Bools, row_centres: Floats, column_centres: Floats, radius: float) -> Bools:
    """[row, column] whether a disc at that centre overlaps no blocked pixel."""
    free = np.empty((len(row_centres), len(column_centres)), bool)
    bands = _spans(row_centres - radius, row_centres + radius, len(blocked))
    for row, (centre, first, after) in enumerate(zip(row_centres, *bands, strict=True)):
        # In each column of pixels, the blocked one nearest to the centre line rules out a stretch of that line.
        gaps = np.maximum(np.abs(np.arange(first, after) + 0.5 - centre) - 0.5, 0)
        gaps[np.arange(first, after) == len(blocked) - 1] = max(len(blocked) - 1 - centre, 0)
        nearest_first = np.argsort(gaps)
        band = blocked[first:after][nearest_first]
        columns = np.flatnonzero(band.any(axis=0))
        reach = np.sqrt(np.maximum(radius**2 - gaps[nearest_first][band.argmax(axis=0)[columns]] ** 2, 0))
        starts = np.searchsorted(column_centres, columns - reach + TOLERANCE)
        ends = np.searchsorted(column_centres, columns + 1 + reach - TOLERANCE)
        ends[-1] = len(column_centres)
        size = len(column_centres) + 1
        free[row] = np.cumsum(np.bincount(starts, minlength=size) - np.bincount(ends, minlength=size))[:-1] == 0
    return free


def _any_within(blocked: Bools, low: Floats, high: Floats) -> Bools:
    """For each span of rows, the columns in which a pixel is blocked."""
    first, after = _spans(low, high, len(blocked))
    return np.array([blocked[start:stop].any(axis=0) for start, stop in zip(first, after, strict=True)])


def _close_thin_walls(free: Bools, blocked: Bools, rows: Floats, columns: Floats, side: float, radius: float) -> None:
    """A fence can pass between two cells that each have room. The grid has no such edges, so one cell goes."""
    lanes = _any_within(blocked, rows - radius, rows + radius).T
    ahead = _any_within(lanes, columns, columns + side / 2).T
    behind = _any_within(lanes, columns - side / 2, columns).T
    free[:, :-1] &= ~(ahead[:, :-1] & free[:, 1:])
    free[:, 1:] &= ~(behind[:, 1:] & free[:, :-1])


def cells_touched(mask: Occupancy, site_map: Occupancy | None, frame: Frame, shape: tuple[int, ...]) -> Bools:
    """The cells that a keepout mask overlaps. A mask is often painted on a copy of the map, whose walls are no zone."""
    marks = np.zeros((shape[0] + 1, shape[1] + 1), np.int32)  # +1 and -1 at the corners of each pixel's cells
    pixels = mask.occupied.ravel()
    for start in range(0, len(pixels), PIXELS_AT_ONCE):
        y, x = np.divmod(start + np.flatnonzero(pixels[start : start + PIXELS_AT_ONCE]), mask.occupied.shape[1])
        if site_map is not None:
            painted = ~_on_walls(site_map, *mask.frame.to_metres(*_corners(x, y, inset=0.01)))
            x, y = x[painted], y[painted]
        across, down = frame.from_metres(*mask.frame.to_metres(*_corners(x, y, inset=0)))
        left, right = np.clip(squares_touched(across.min(axis=0), across.max(axis=0)), 0, shape[1])
        top, bottom = np.clip(squares_touched(down.min(axis=0), down.max(axis=0)), 0, shape[0])
        for row, column, sign in ((top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)):
            np.add.at(marks, (row, column), np.int32(sign))
    return np.asarray(marks.cumsum(axis=0).cumsum(axis=1)[:-1, :-1] > 0)


def _corners(x: Ints, y: Ints, inset: float) -> tuple[Floats, Floats]:
    """Of each pixel, with its centre as a fifth point."""
    near, far = inset, 1 - inset
    return np.add.outer([near, far, near, far, 0.5], x), np.add.outer([near, near, far, far, 0.5], y)


def _on_walls(site_map: Occupancy, x_m: Floats, y_m: Floats) -> Bools:
    x, y = square_at(*site_map.frame.from_metres(x_m, y_m))
    height, width = site_map.occupied.shape
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    return np.asarray((inside & site_map.occupied[y % height, x % width]).all(axis=0))
