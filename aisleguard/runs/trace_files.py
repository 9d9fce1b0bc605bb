"""A shift's audit log: moves.csv, written as the shift runs, and orders.csv."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from aisleguard.simulation.evaluator import NONSTOP, ShiftId
from aisleguard.simulation.shift import Shift, TraceSink
from scenarios.scenario import Scenario
from warehouse.arrays import NONE, Records
from warehouse.floor import MOVE_NAMES, Floor
from warehouse.state import DRIVER_NAMES, VETO_NAMES

MOVES_HEADER = "tick,robot,x,y,battery_wh,proposed,veto,driver\n"
ORDERS_HEADER = ("order", "created_s", "pick_x", "pick_y", "drop_x", "drop_y", "robot", "picked_s", "delivered_s")
FILES = ("moves.csv", "orders.csv")
SEAL = ".shift"  # holds the shift's key, once both files are whole


def file_name(name: str, among: list[str]) -> str:
    """The user's name for an agent or a demand, made safe and kept distinct by its place in the scenario."""
    return f"{among.index(name) + 1}-{re.sub(r'[^a-z0-9]+', '-', name.lower())[:40].strip('-')}".rstrip("-")


def trace_folder(scenario: Scenario, which: ShiftId) -> str:
    """Relative to the run's folder."""
    agent = file_name(which.agent, list(scenario.recipes))
    demand = file_name(which.demand, list(scenario.demands))
    if which.condition == NONSTOP:
        return f"traces/{agent}/{demand}/long-run-{which.shift}"
    return f"traces/{agent}/{demand}/{which.condition}/seed-{which.seed}-shift-{which.shift}"


def write_trace(simulate: Callable[[TraceSink], Shift], floor: Floor, folder: Path) -> Shift:
    folder.mkdir(parents=True, exist_ok=True)
    places = [f"{x},{y}" for x, y in zip(floor.x.tolist(), floor.y.tolist(), strict=True)]
    tick = 0
    with (folder / "moves.csv").open("w", encoding="utf-8", newline="") as file:

        def write_moves(rows: Records) -> None:
            nonlocal tick
            for robots in rows[["cell", "battery_wh", "proposed", "veto", "driver"]].tolist():
                file.writelines(
                    f"{tick},{robot},{places[cell]},{battery_wh:.8f},"
                    f"{MOVE_NAMES[proposed] if driver else ''},{VETO_NAMES[veto]},{DRIVER_NAMES[driver]}\n"
                    for robot, (cell, battery_wh, proposed, veto, driver) in enumerate(robots)
                )
                tick += 1

        file.write(MOVES_HEADER)
        shift = simulate(write_moves)
    _write_orders(shift, folder / "orders.csv")
    return shift


def _write_orders(shift: Shift, path: Path) -> None:
    floor = shift.site.floor
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(ORDERS_HEADER)
        for order in shift.warehouse.book.orders:
            times = order.created_s, order.picked_s, order.delivered_s
            created, picked, delivered = ("" if time is None else f"{time:.6f}" for time in times)
            robot = "" if order.robot == NONE else order.robot
            places = *floor.place(order.pick), *floor.place(order.drop)
            writer.writerow((order.number, created, *places, robot, picked, delivered))


@contextmanager
def seal_trace(folder: Path, key: str) -> Iterator[None]:
    """Mark the trace as whole, once the block has written it."""
    (folder / SEAL).unlink(missing_ok=True)
    yield
    (folder / SEAL).write_text(key, encoding="ascii")


def has_trace(folder: Path, key: str) -> bool:
    return all((folder / name).is_file() for name in (*FILES, SEAL)) and (folder / SEAL).read_bytes() == key.encode()


def pack_trace(folder: Path) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in FILES:
            archive.write(folder / name, name)
    return packed.getvalue()


def unpack_trace(packed: bytes, folder: Path, key: str) -> None:
    with seal_trace(folder, key), zipfile.ZipFile(io.BytesIO(packed)) as archive:
        archive.extractall(folder, FILES)
