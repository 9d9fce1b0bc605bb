"""The floor as pictures. Their size is bounded, however large the floor is."""

import base64
import io
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from reports.summary import Record

# From light to dark without a turn, so that it reads the same in grey and to colour-blind eyes.
RAMP = np.array([(240, 247, 236), (168, 221, 196), (72, 178, 196), (34, 108, 172), (18, 32, 96)])
SHADES = 31
FLOOR, WALL, CLOSED, TIMED = range(4)
GROUND = [(255, 255, 255), (196, 203, 212), (248, 205, 188), (252, 234, 184)]
LONGEST_SIDE, SHARP_SIDE = 1000, 480
MOST_MARKS = 600
STRONG_LANE = 0.25  # how much dearer the opposite way is


def heat_picture(counts: NDArray[np.integer[Any]], most: int) -> str:
    """Shades follow the square root, so that quiet aisles still show. Cells with no count stay clear."""
    shades = np.ceil(np.sqrt(counts / max(most, 1)) * SHADES)
    steps = np.linspace(1, SHADES, len(RAMP))
    palette = np.stack([np.interp(range(SHADES + 1), steps, channel) for channel in RAMP.T], axis=1)
    return _png(shades, palette, transparency=0)


def _png(grid: NDArray[Any], palette: Any, **options: Any) -> str:
    """As base64. Where cells must share a pixel, the highest wins, so that no hazard is averaged away."""
    block = math.ceil(max(grid.shape) / LONGEST_SIDE)
    for axis in (0, 1):
        grid = np.maximum.reduceat(grid, range(0, grid.shape[axis], block), axis)
    zoom = math.ceil(SHARP_SIDE / max(grid.shape))  # PDF viewers blur a small picture
    image = Image.fromarray(grid.astype(np.uint8).repeat(zoom, 0).repeat(zoom, 1))
    image.putpalette(np.asarray(palette, np.uint8).tobytes())
    file = io.BytesIO()
    image.save(file, "PNG", **options)
    return base64.b64encode(file.getvalue()).decode()


def plan(scenario: Record) -> Record:
    """What every map and the replay have in common."""
    rows = scenario["floor"]["map"].split()
    letters = np.frombuffer("".join(rows).encode(), "S1").reshape(len(rows), -1)
    ground = np.full(letters.shape, FLOOR, np.uint8)
    for zone in sorted(scenario["zones"], key=lambda zone: zone["closed"] is None):
        x0, y0, x1, y1 = zone["rect"]
        ground[y0 : y1 + 1, x0 : x1 + 1] = CLOSED if zone["closed"] is None else TIMED
    ground[letters == b"X"], ground[letters == b"#"] = CLOSED, WALL
    ys, xs = np.nonzero(np.isin(letters, [b"P", b"D", b"B", b"C", b"H"]))
    marks = [[int(x), int(y), rows[y][x]] for x, y in zip(xs, ys, strict=True)] if len(xs) <= MOST_MARKS else []
    return {
        "width": len(rows[0]),
        "height": len(rows),
        "png": _png(ground, GROUND),
        "marks": marks,
        "zones": [{"name": zone["name"], "rect": zone["rect"]} for zone in scenario["zones"]],
    }


def arrow_paths(arrows: Sequence[Sequence[float]]) -> dict[bool, str]:
    """SVG paths of the strong lanes and of the slight ones."""
    paths = {False: "", True: ""}
    for x, y, dx, dy, preference in arrows:
        tip = f"{x + 0.5 + 0.3 * dx:g} {y + 0.5 + 0.3 * dy:g}"
        barbs = (f"M{tip}l{-0.22 * dx + side * dy:g} {-0.22 * dy + side * dx:g}" for side in (0.17, -0.17))
        paths[preference >= STRONG_LANE] += f"M{tip}l{-0.6 * dx:g} {-0.6 * dy:g}" + "".join(barbs)
    return paths
