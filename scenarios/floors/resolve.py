"""From a scenario's floor, stations and zones, in whatever form, to map letters and cells."""

import math
from typing import TYPE_CHECKING

import numpy as np

from scenarios import limits
from scenarios.files import Encoding, Folder, read_text
from scenarios.floors.frame import Frame, squares_touched
from scenarios.floors.pockets import drop_pockets
from scenarios.floors.stations import KINDS, Wanted, extent, place_stations
from scenarios.floors.text import Grid, parse_map
from scenarios.schema import FloorSpec, ScenarioSpec, StationSpec, ZoneSpec
from warehouse.errors import InputError, counted

if TYPE_CHECKING:  # the readers of files are slow to import, and so are imported where they are used
    from scenarios.floors.ros import Occupancy

DIAMETER_M = 0.8
ROS_SUFFIXES = (".yaml", ".yml")
IMAGE_SUFFIXES = (".pgm", ".png", ".bmp", ".jpg", ".jpeg")


def resolve_floor(spec: ScenarioSpec, folder: Folder) -> list[str]:
    """Leave the floor as `map` text with all stations drawn in, and list every station. Return notes for the user."""
    floor, notes = spec.floor, list[str]()
    diameter_m = spec.fleet.diameter_m = spec.fleet.diameter_m or min(DIAMETER_M, floor.cell_m)
    if diameter_m > floor.cell_m:
        cause = f"a robot of {diameter_m:g} m does not fit in a cell of {floor.cell_m:g} m. Raise floor.cell_m"
        raise InputError(cause, "fleet.diameter_m")

    site = None
    if (floor.file or "").lower().endswith(ROS_SUFFIXES):
        grid, site = _read_ros_map(floor, folder, diameter_m, notes)
        origin = site.frame.x_m, site.frame.y_m, site.frame.yaw
    else:
        grid = _read_drawing(floor, folder, notes)
        x_m, y_m = floor.origin_m or (0.0, 0.0)
        origin = x_m, y_m, floor.yaw or 0.0
    frame = Frame(*origin, floor.cell_m, len(grid))
    if floor.keepout is not None:
        _restrict(grid, frame, site, floor.keepout, folder, notes)

    wanted = [_wanted(station, frame, f"stations[{number}]") for number, station in enumerate(spec.stations, 1)]
    if floor.stations is not None:
        from scenarios.floors.station_table import read_station_table

        wanted += read_station_table(floor, folder, frame, notes)
    spec.stations = place_stations(grid, frame, wanted, floor.snap_m, notes)
    if dropped := drop_pockets(grid):
        notes.append(f"Dropped {counted(dropped, 'free cell')} that no station can reach.")
    for number, zone in enumerate(spec.zones, 1):
        _place_zone(zone, grid, frame, f"zones[{number}]", notes)
    text = np.pad(grid, ((0, 0), (0, 1)), constant_values=b"\n").tobytes().decode()
    spec.floor = FloorSpec(map=text, cell_m=floor.cell_m, origin_m=[frame.x_m, frame.y_m], yaw=frame.yaw)
    return notes


def _read_drawing(floor: FloorSpec, folder: Folder, notes: list[str]) -> Grid:
    legend, encoding = floor.legend or {}, Encoding(floor.encoding, "floor.encoding")
    if floor.file is None:
        return parse_map(floor.map or "", legend, "floor.map")
    from scenarios.floors import spreadsheet

    path = folder.file(floor.file)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        raise InputError("an image has no scale. Name the map's YAML file, which names the image", "floor.file")
    if path.suffix.lower() in spreadsheet.SUFFIXES or floor.sheet is not None:
        return spreadsheet.read_grid(path, legend, floor.sheet, encoding, notes)
    try:
        return parse_map(read_text(path, limits.SCENARIO_BYTES, encoding), legend, "map")
    except InputError as error:
        raise error.in_file(path) from None


def _read_ros_map(floor: FloorSpec, folder: Folder, diameter_m: float, notes: list[str]) -> tuple[Grid, "Occupancy"]:
    from scenarios.floors.reduce import drivable_cells
    from scenarios.floors.ros import SAVED_UNKNOWN, read_occupancy

    for key in ("legend", "sheet", "origin_m", "yaw"):
        if getattr(floor, key) is not None:
            raise InputError("this does not apply to a ROS map, which its YAML file describes", f"floor.{key}")
    site = read_occupancy(str(floor.file), folder)
    drivable = drivable_cells(site, floor.cell_m, diameter_m)
    if not drivable.any():
        cause = f"a robot of {diameter_m:g} m fits nowhere on it. Check its resolution, negate and thresholds"
        raise InputError(cause, file=folder.file(str(floor.file)))
    if site.free_grey:
        notes.append(
            f"Grey {SAVED_UNKNOWN} is free space by the free_thresh of {floor.file}."
            " If it marks unknown space, lower that to 0.196."
        )
    return np.where(drivable, b".", b"#"), site


def _restrict(grid: Grid, frame: Frame, site: "Occupancy | None", name: str, folder: Folder, notes: list[str]) -> None:
    from scenarios.floors.reduce import cells_touched
    from scenarios.floors.ros import read_occupancy

    if not name.lower().endswith(ROS_SUFFIXES):
        raise InputError("name the mask's YAML file, which gives its origin and resolution", "floor.keepout")
    touched = cells_touched(read_occupancy(name, folder), site, frame, grid.shape) & (grid != b"#")
    for y, x in np.argwhere(touched & np.isin(grid, list(KINDS)))[:1]:
        raise InputError(f"it covers the {KINDS[grid[y, x]]} station at [{x}, {y}]", "floor.keepout")
    if not touched.any():
        notes.append(f"The keepout mask {name} restricts no drivable cell. Check its origin and resolution.")
    grid[touched] = b"X"


def _wanted(station: StationSpec, frame: Frame, place: str) -> Wanted:
    if station.at_m is None:
        return Wanted(station.name, station.kind, station.at[0] + 0.5, station.at[1] + 0.5, False, f"{place}.at")
    across, down = frame.from_metres(*station.at_m)
    return Wanted(station.name, station.kind, float(across), float(down), True, f"{place}.at_m")


def _place_zone(zone: ZoneSpec, grid: Grid, frame: Frame, place: str, notes: list[str]) -> None:
    height, width = grid.shape
    if zone.rect_m is None:
        x0, y0, x1, y1 = zone.rect
        if x0 > x1 or y0 > y1:
            raise InputError("write it as [x0, y0, x1, y1], with the top left corner first", f"{place}.rect")
        if x0 < 0 or y0 < 0 or x1 >= width or y1 >= height:
            raise InputError(f"it is off the map, {extent(grid, frame, in_metres=False)}", f"{place}.rect")
        return
    west, south, east, north = zone.rect_m
    across, down = frame.from_metres([west, east, west, east], [south, south, north, north])
    left, right = map(int, squares_touched(across.min(), across.max()))
    top, bottom = map(int, squares_touched(down.min(), down.max()))
    # One cell of grace, since a rectangle read off a drawing often ends just outside its outer wall.
    inside = left < width and top < height and right > 0 and bottom > 0
    if not inside or min(left, top, width - right, height - bottom) < -1:
        raise InputError(f"it is off the map, {extent(grid, frame, in_metres=True)}", f"{place}.rect_m")
    zone.rect, zone.rect_m = [max(left, 0), max(top, 0), min(right, width) - 1, min(bottom, height) - 1], None
    if abs(math.sin(2 * frame.yaw)) > 0.01:
        notes.append(f'The map is turned, so "{zone.name}" was widened to the rectangle of cells that holds it.')
