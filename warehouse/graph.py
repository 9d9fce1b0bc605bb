"""Questions about a floor that are asked once, before the run, and so need no compiled code."""

import numpy as np
from scipy.sparse import csgraph, csr_array

from warehouse.arrays import NONE, Bools, Floats, Ints
from warehouse.floor import Floor


def backward_graph(floor: Floor, allowed: Bools) -> csr_array:
    """The allowed moves, each from its end to its start, so that a search from the goals finds the ways to them."""
    starts, moves = np.nonzero(allowed & (floor.next_cell != NONE))
    edges = floor.next_cell[starts, moves], starts.astype(np.int32)
    return csr_array((np.ones(len(starts)), edges), shape=(floor.cells, floor.cells))


def nearest(floor: Floor, allowed: Bools, goals: Ints) -> tuple[Floats, Ints]:
    """From each cell, the moves to the nearest goal (infinite if there is no way), and that goal."""
    if not len(goals):
        return np.full(floor.cells, np.inf), np.full(floor.cells, NONE)
    graph = backward_graph(floor, allowed)
    moves, _, goal = csgraph.dijkstra(graph, indices=goals, min_only=True, return_predecessors=True)
    return moves, np.maximum(goal, NONE)


def moves_to(floor: Floor, allowed: Bools, goals: Ints) -> Floats:
    return nearest(floor, allowed, goals)[0]


def moves_from(floor: Floor, allowed: Bools, starts: Ints) -> Floats:
    return np.asarray(csgraph.dijkstra(backward_graph(floor, allowed).T, indices=starts, min_only=True))


def round_trip(floor: Floor, allowed: Bools, hub: int) -> float:
    """The most moves from any cell to a hub, plus the most from it to any cell."""
    ways = (search(floor, allowed, np.array([hub])) for search in (moves_to, moves_from))
    return sum(float(moves[np.isfinite(moves)].max()) for moves in ways)


def regions(floor: Floor, allowed: Bools, *, either_way: bool = False) -> Ints:
    """Label the cells so that two share a label if a robot can drive from each to the other, or just either way."""
    return csgraph.connected_components(backward_graph(floor, allowed), connection="weak" if either_way else "strong")[
        1
    ]


def main_region(floor: Floor, allowed: Bools) -> Bools:
    """The region with most stations; of several, the largest."""
    labels = regions(floor, allowed)
    sizes = np.bincount(labels)
    stations = np.bincount(labels[floor.stations], minlength=len(sizes))
    return np.asarray(labels == np.lexsort((sizes, stations))[-1])
