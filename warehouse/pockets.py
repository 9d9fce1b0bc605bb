"""Pockets: parts of the floor with a single one-lane way in and out. A dead end is the simplest kind.

Such a way is a bridge of the graph, and the pocket is its smaller side. In a depth-first numbering of the cells from
the middle of the floor, each pocket is a range of numbers.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph, csr_array

from warehouse.arrays import Bools, Ints
from warehouse.floor import Floor
from warehouse.graph import backward_graph


class Pockets(NamedTuple):
    number: Ints  # [cell]
    first: Ints  # [cell] the numbers in the smallest pocket that holds the cell, or in the whole floor
    end: Ints
    lane: Ints  # [cell] the bridges in a row that lead to it


def find_pockets(floor: Floor, allowed: Bools) -> Pockets:
    edges = backward_graph(floor, allowed)
    edges = csr_array(edges + edges.T)
    pockets = Pockets(*np.zeros((len(Pockets._fields), floor.cells), np.int32))
    pockets.end[:] = floor.cells
    labels = csgraph.connected_components(edges)[1]
    for station in floor.stations[np.unique(labels[floor.stations], return_index=True)[1]]:
        cells, _, size, _ = _search(edges, station)
        middle = cells[max(number for number, below in enumerate(size) if 2 * below > len(cells))]
        _mark(pockets, *_search(edges, middle))
    return pockets


def _search(edges: csr_array, root: int) -> tuple[Ints, list[int], list[int], list[bool]]:
    """By number: the cell, its parent, the size of its subtree, and whether it hangs from its parent by a bridge."""
    cells, parent_cell = csgraph.depth_first_order(edges, root)
    number = np.zeros(len(parent_cell), int)
    number[cells] = np.arange(len(cells))
    starts, ends = edges.nonzero()
    across = parent_cell[starts] != ends
    reach = number.copy()  # the lowest number that a subtree has an edge to, but for the edge that it hangs from
    np.minimum.at(reach, starts[across], number[ends[across]])
    lowest = reach[cells].tolist()
    parent = [0, *number[parent_cell[cells[1:]]].tolist()]
    size = [1] * len(cells)
    for child in range(len(cells) - 1, 0, -1):
        size[parent[child]] += size[child]
        lowest[parent[child]] = min(lowest[parent[child]], lowest[child])
    return cells, parent, size, [low == own for own, low in enumerate(lowest)]


def _mark(pockets: Pockets, cells: Ints, parent: list[int], size: list[int], bridged: list[bool]) -> None:
    first = [0] * len(cells)
    lane = [0] * len(cells)
    for child in range(1, len(cells)):
        first[child] = child if bridged[child] else first[parent[child]]
        lane[child] = lane[parent[child]] + 1 if bridged[child] else 0
    pockets.number[cells] = np.arange(len(cells))
    pockets.first[cells] = first
    pockets.lane[cells] = lane
    pockets.end[cells] = np.add(first, np.take(size, first))
