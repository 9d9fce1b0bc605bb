"""Areas of open floor that are joined by their sides. One may be walled off, as a rack that a laser saw through."""

import numpy as np
from scipy import ndimage

from scenarios.floors.grid import STATION_KINDS, Grid
from warehouse.arrays import Bools


def largest_area(grid: Grid) -> Bools:
    is_open = grid != b"#"
    areas, _ = ndimage.label(is_open)
    return np.asarray(is_open & (areas == np.bincount(areas[is_open], minlength=1).argmax()))


def drop_unreachable(grid: Grid) -> int:
    """Turn the areas that hold no station into obstacle, and count their cells. A floor with no stations stays."""
    is_open = grid != b"#"
    areas, _ = ndimage.label(is_open)
    reached = areas[np.isin(grid, list(STATION_KINDS))]
    if not len(reached):
        return 0
    unreachable = is_open & ~np.isin(areas, reached)
    grid[unreachable] = b"#"
    return int(unreachable.sum())
