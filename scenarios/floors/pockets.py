"""Free space that is walled off, such as the inside of a rack that a laser saw through."""

import numpy as np
from scipy.sparse import csgraph, csr_array

from scenarios.floors.text import Grid
from warehouse.arrays import Bools, Ints
from warehouse.floor import STATION_LETTERS


def _areas(grid: Grid) -> Ints:
    """Label the open cells so that those joined by their sides share a label. Obstacles get 0."""
    is_open = grid != b"#"
    starts = is_open & ~np.pad(is_open, ((0, 0), (1, 0)))[:, :-1]
    runs = np.where(is_open, starts.cumsum(dtype=np.int32).reshape(grid.shape), 0)  # unbroken stretches of a row
    joined = is_open[1:] & is_open[:-1] & (starts[1:] | starts[:-1])
    size = int(runs.max()) + 1
    joins = csr_array((np.ones(joined.sum()), (runs[1:][joined], runs[:-1][joined])), shape=(size, size))
    return np.asarray(csgraph.connected_components(joins, directed=False)[1][runs])


def largest_area(grid: Grid) -> Bools:
    areas, is_open = _areas(grid), grid != b"#"
    return np.asarray(is_open & (areas == np.bincount(areas[is_open], minlength=1).argmax()))


def drop_pockets(grid: Grid) -> int:
    """Turn the areas that hold no station into obstacle, and count their cells."""
    areas = _areas(grid)
    reached = areas[np.isin(grid, [letter.encode() for letter in STATION_LETTERS.values()])]
    pockets = (grid != b"#") & ~np.isin(areas, reached) & bool(len(reached))
    grid[pockets] = b"#"
    return int(pockets.sum())
