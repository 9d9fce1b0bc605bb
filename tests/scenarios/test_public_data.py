"""Public floors and orders, against the facts published with them."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

import aisleguard
from scenarios.load import load_floor
from scenarios.overview import overview

SLAPSTACK = {"0": "#", "-1": "#", "-2": ".", "-3": "P", "-4": "D", "-5": "."}
SMALL_STUDY = {
    "agents": [{"algorithm": "sarsa-lambda"}],
    "training": {"steps": 20_000},
    "evaluation": {"seeds": 1, "shifts": 1, "conditions": ["deployed"]},
}


@pytest.mark.parametrize(
    ("name", "height", "width", "cells", "picks", "drops"),
    [
        ("movingai/warehouse-10-20-10-2-1", 63, 161, 5_699, 0, 0),
        ("movingai/warehouse-10-20-10-2-2", 84, 170, 9_776, 0, 0),
        ("movingai/warehouse-20-40-10-2-1", 123, 321, 22_599, 0, 0),
        ("movingai/warehouse-20-40-10-2-2", 164, 340, 38_756, 0, 0),
        ("movingai/room-32-32-4", 32, 32, 682, 0, 0),
        ("movingai/maze-32-32-2", 32, 32, 666, 0, 0),
        ("movingai/random-32-32-20", 32, 32, 819, 0, 0),
        ("lorr/warehouse_small", 33, 57, 1_277, 342, 40),
        ("lorr/warehouse_large", 140, 500, 38_586, 25_249, 352),
        ("lorr/sortation_large", 140, 500, 54_320, 31_296, 620),
    ],
)
def test_benchmark_maps(desk, shared, name, height, width, cells, picks, drops):
    path = shared / "data" / f"{name}.map"
    ends = [] if picks else map(load_floor(path).floor.place, (0, -1))
    stations = [{"name": str(at), "kind": "both", "at": list(at)} for at in ends]
    floor = desk.load(floor={"file": str(path)}, stations=stations).floor
    assert (floor.height, floor.width, floor.cells) == (height, width, cells)
    assert (floor.marked("P").sum(), floor.marked("D").sum()) == (picks, drops)


def test_slapstack_layouts(desk, shared):
    cross, wepa = (
        desk.load(floor={"file": str(shared / f"data/slapstack/{name}/1_layout.csv"), "legend": SLAPSTACK}).floor
        for name in ("crossstacks", "wepastacks")
    )
    assert (cross.height, cross.width, wepa.height, wepa.width) == (62, 89, 74, 125)
    assert [cross.place(cell) for cell in cross.picks] == [(x, 61) for x in range(11, 88, 4) if x != 59]
    assert [cross.place(cell) for cell in cross.drops] == [(x, 0) for x in [*range(11, 84, 4), 85, 87]]
    assert (wepa.x[wepa.picks].tolist(), wepa.y[wepa.drops].tolist()) == ([0] * 4, [60] * 10)


@pytest.mark.parametrize(
    ("name", "pixel_m", "size", "origin", "least_free"),
    [("depot", 0.05, (31, 16), [0, 0], 205), ("warehouse", 0.03, (31, 51), [-15.1, -25], 254)],
)
def test_nav2_maps(desk, shared, name, pixel_m, size, origin, least_free):
    stem = shared / "data/ros" / name
    scenario = load_floor(desk.scenario(floor={"file": f"{stem}.yaml", "keepout": f"{stem}_keepout.yaml"}))
    floor = scenario.floor
    assert ((floor.width, floor.height), scenario.spec.floor.origin_m) == (size, origin)
    pixels, mask = (np.asarray(Image.open(f"{stem}{part}.pgm"))[::-1] for part in ("", "_keepout"))
    blocked, zone = (
        (np.argwhere(which) + 0.5) * pixel_m for which in (pixels < least_free, (mask == 0) & (pixels > 0))
    )
    walls, painted = KDTree(blocked), KDTree(zone)
    for cell in range(floor.cells):
        centre = np.subtract(scenario.to_metres(*floor.place(cell)), origin)[::-1]
        assert walls.query(centre)[0] > 0.4
        assert (floor.letters[cell] == b"X") == (painted.query(centre, p=np.inf)[0] < 0.5 + pixel_m / 2 - 1e-6)
    assert floor.marked("X").sum() > 20
    assert floor.cells > 0.7 * (pixels >= least_free).sum() * pixel_m**2


def test_a_study_on_the_nav2_depot(desk, shared):
    stem = shared / "data/ros/depot"
    places = {"pick": [[18.5, 10.5], [23.5, 10.5]], "drop": [[1.5, 7.5]], "charger": [[1.5, 1.5]]}
    stations = [{"name": f"{k} {at}", "kind": k, "at_m": at} for k, ats in places.items() for at in ats]
    floor = {"file": f"{stem}.yaml", "keepout": f"{stem}_keepout.yaml"}
    path = desk.scenario(floor=floor, stations=stations, fleet={"robots": 3}, **SMALL_STUDY)
    (shift,) = aisleguard.evaluate(path, out=desk.folder / "run", jobs=1).shifts
    assert shift["on_time"] == shift["due"] > 30
    assert shift["zone_violations"] == 0


def test_a_study_on_real_order_lines(desk, shared):
    """The log is its own station table. The floor has racks where no line has a place."""
    lines = str(shared / "data/orders/df_lines.csv")
    racks = {17, 18, 21, 23, 25, 27, 30, 33, 36, 40, 43, 46, 49, 53}
    hall = ["".join(".#"[x in racks and 5 <= y <= 22] for x in range(56)) for y in range(25, -1, -1)]
    columns = {"name": "Location", "at_m": "Coord"}
    floor = {"map": "\n".join(hall), "stations": lines, "stations_kind": "pick", "columns": columns}
    stations = [{"name": "Packing", "kind": "drop", "at": [8, 24]}, {"name": "C", "kind": "charger", "at": [0, 0]}]
    demand = {"name": "lines", "file": lines, "columns": {"pick": "Location"}, "drop": "Packing", "hours": [8, 17]}
    demands = [demand, {**demand, "name": "orders", "group_by": "OrderNumber"}]
    sections = {"floor": floor, "stations": stations, "fleet": {"robots": 4}, **SMALL_STUDY}

    scenario = desk.load(demand=demands, **sections)
    assert len(scenario.spec.stations) == 1_050 + 2
    assert [demand.orders_read for demand in scenario.spec.demand[:2]] == [5_000, 3_584]
    assert scenario.spec.demand[0].busiest_orders == 60  # 536 lines on 4 December, over nine hours
    assert any("over 15.4 days from Sat 1 Dec 2018 08:00" in line for line in overview(scenario))

    shifts = aisleguard.evaluate(desk.scenario(demand=[demand], **sections), out=desk.folder / "run", jobs=1).shifts
    busiest = next(shift for shift in shifts if shift["demand"] == "lines, busiest")
    assert busiest["orders"] == 60
    assert busiest["on_time"] == busiest["due"] > 0
