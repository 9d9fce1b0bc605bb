"""From a scenario's floor and stations to the rows of its map and the name of every station."""

from collections import Counter

from scenarios import limits
from scenarios.errors import InputError
from scenarios.files import Folder, read_text
from scenarios.floors.movingai import to_map_text
from scenarios.schema import FloorSpec, ScenarioSpec, StationSpec
from warehouse.floor import LETTERS, STATION_LETTERS

KINDS = {letter: kind for kind, letter in STATION_LETTERS.items()}


def resolve_floor(spec: ScenarioSpec, folder: Folder) -> None:
    """Leave the floor as `map` text with all stations drawn in, and list every station."""
    rows = _read_rows(spec.floor, folder)
    grid = [list(row) for row in rows]
    stations = _lettered_stations(rows)
    named: set[tuple[int, int]] = set()
    for number, station in enumerate(spec.stations, 1):
        (x, y), place = station.at, f"stations[{number}].at"
        letter = STATION_LETTERS[station.kind]
        if not (0 <= y < len(grid) and 0 <= x < len(grid[0])):
            raise InputError(f"[{x}, {y}] is off the map, which is {len(grid[0])} by {len(grid)}", place)
        if (x, y) in named or grid[y][x] not in (".", letter):
            raise InputError(f'a {station.kind} station cannot stand on the "{grid[y][x]}" at [{x}, {y}]', place)
        grid[y][x], stations[x, y] = letter, station
        named.add((x, y))
    spec.stations = sorted(stations.values(), key=lambda station: station.at[::-1])
    for name, count in Counter(station.name.casefold() for station in spec.stations).most_common(1):
        if count > 1:
            raise InputError(f'{count} stations are named "{name}"', "stations")
    spec.floor = FloorSpec(map="".join("".join(row) + "\n" for row in grid), cell_m=spec.floor.cell_m)


def _read_rows(floor: FloorSpec, folder: Folder) -> list[str]:
    if floor.file is None:
        return _parse_rows(floor.map or "", "floor.map")
    try:
        return _parse_rows(to_map_text(read_text(folder.file(floor.file), limits.SCENARIO_BYTES)), "map")
    except InputError as error:
        raise error.in_file(folder.file(floor.file)) from None


def _parse_rows(text: str, place: str) -> list[str]:
    rows = [line.strip() for line in text.strip().splitlines()]
    if not rows:
        raise InputError("the map is empty", place)
    if len(rows) * len(rows[0]) > limits.CELLS:
        raise InputError(f"the map has more than the limit of {limits.CELLS:,} cells", place)
    for y, row in enumerate(rows):
        if unknown := set(row) - set(LETTERS):
            x = min(row.index(letter) for letter in unknown)
            raise InputError(f"unknown letter {row[x]!r}. A map is drawn with {LETTERS}", f"{place}, x={x}, y={y}")
        if len(row) != len(rows[0]):
            raise InputError(f"this row has {len(row)} cells and the first has {len(rows[0])}", f"{place}, y={y}")
    return rows


def _lettered_stations(rows: list[str]) -> dict[tuple[int, int], StationSpec]:
    counts: Counter[str] = Counter()
    stations = {}
    for y, row in enumerate(rows):
        for x, letter in enumerate(row):
            if letter in KINDS:
                counts[letter] += 1
                name = f"{letter}{counts[letter]}"
                stations[x, y] = StationSpec.model_validate({"name": name, "kind": KINDS[letter], "at": [x, y]})
    return stations
