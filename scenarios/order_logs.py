"""Reading a log of orders: a CSV file with the columns time, pick and drop."""

import csv
import io
import math
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from scenarios import limits
from scenarios.errors import InputError, suggestion
from scenarios.files import Folder, read_text
from scenarios.schema import DemandSpec, StationSpec
from warehouse.demand import Arrivals
from warehouse.floor import Floor

COLUMNS = ("time", "pick", "drop")


def read_order_log(demand: DemandSpec, folder: Folder, floor: Floor, stations: list[StationSpec]) -> Arrivals:
    path = folder.file(str(demand.file))
    reader = csv.DictReader(io.StringIO(read_text(path, 200 * limits.ORDER_ROWS)), restval="")
    for column in COLUMNS:
        if column not in (reader.fieldnames or ()):
            raise InputError(f'there is no column "{column}"', "row 1", path)
    cells = {
        role: {s.name: int(floor.cell_at[s.at[1], s.at[0]]) for s in stations if s.kind in (role, "both")}
        for role in ("pick", "drop")
    }
    orders, stamped = [], False
    for row in reader:
        place = f"row {reader.line_num}"
        for role, known in cells.items():
            if row[role] not in known:
                raise InputError(
                    f'there is no {role} station "{row[role]}". {suggestion(row[role], known)}', place, path
                )
        if cells["pick"][row["pick"]] == cells["drop"][row["drop"]]:
            raise InputError("the pick and the drop are on one cell", place, path)
        seconds, stamped = _seconds(row["time"], place, path)
        orders.append((seconds, cells["pick"][row["pick"]], cells["drop"][row["drop"]]))
    if not orders:
        raise InputError("the file holds no orders", file=path)
    times, picks, drops = (np.array(column) for column in zip(*sorted(orders, key=lambda o: o[0]), strict=True))
    return Arrivals(times - times[0] * stamped, picks, drops)


def _seconds(text: str, place: str, path: Path) -> tuple[float, bool]:
    try:
        if 0 <= float(text) < math.inf:
            return float(text), False
    except ValueError:
        try:
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), True
        except ValueError:
            pass
    raise InputError(f'"{text}" is neither a number of seconds nor a timestamp', place, path)
