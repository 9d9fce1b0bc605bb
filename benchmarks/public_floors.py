"""Scenarios on public floors. The project may not hold their data: AISLEGUARD_SHARED names the folder that does."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from scenarios.files import Folder
from scenarios.load import resolve
from scenarios.scenario import Scenario

MISSION_LEARNERS = ("sarsa-lambda", "expected-sarsa", "q-learning")
BESIDE = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])


def shared(path: str) -> Path:
    return Path(os.environ.get("AISLEGUARD_SHARED", "../shared")).resolve() / path


def free_cells(name: str) -> np.ndarray:
    rows = shared(f"data/movingai/{name}.map").read_text().split("map\n")[1].split()
    return np.array([[letter == "." for letter in row] for row in rows])


def build(grid: np.ndarray, **sections: Any) -> Scenario:
    return resolve({"floor": {"map": "\n".join(map("".join, grid))}, **sections}, Folder(Path()))


def dead_ends(free: np.ndarray) -> np.ndarray:
    """The last cells of blind aisles, one or two cells wide, as (y, x)."""
    ways = ndimage.convolve(free.astype(int), BESIDE, mode="constant")
    in_a_block = ndimage.binary_opening(free, np.ones((2, 2)))
    corner = in_a_block & (ways == 2)
    return np.argwhere(
        free & (ways == 1) | corner & (ndimage.convolve(corner.astype(int), BESIDE, mode="constant") > 0)
    )


def goals_per_step(shifts: list[dict[str, Any]], ticks: int) -> float:
    return sum(shift["picked"] + shift["delivered"] for shift in shifts) / len(shifts) / ticks
