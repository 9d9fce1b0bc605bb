"""Bad input is refused with its file, its place and its cause."""

import math

import pytest

from scenarios.load import load
from warehouse.errors import InputError


def station(at, kind="pick", name="A"):
    return {"name": name, "kind": kind, "at": at}


CASES = {
    'fleet.robts: unknown key. Did you mean "robots"?': {"fleet": {"robts": 3}},
    'flet: unknown key. Did you mean "fleet"?': {"flet": {}},
    "fleet.shift_s: unknown key. It belongs under [evaluation].": {"fleet": {"shift_s": 3}},
    "fleet.per_hour: unknown key. It belongs under [[demand]].": {"fleet": {"per_hour": 3}},
    'demand[1].columns.pik: unknown key. Did you mean "pick"?': {"demand": [{"file": "a", "columns": {"pik": "x"}}]},
    "demand: write each entry under [[demand]]": {"demand": {"per_hour": 3}},
    "demand[1]: give exactly one of": {"demand": [{"per_hour": 3, "saturated": True}]},
    "demand[1]: hours applies only with file": {"demand": [{"per_hour": 3, "hours": [8, 17]}]},
    "demand[1]: hours are the start and the end": {"demand": [{"file": "a", "hours": [8, 8]}]},
    "demand[1].encoding: there is no encoding 'ansi1'": {"demand": [{"file": "a", "encoding": "ansi1"}]},
    "demand[1].encoding: there is no encoding 'zip'": {"demand": [{"file": "a", "encoding": "zip"}]},
    "demand[1].timezone: there is no time zone 'Berlin'": {"demand": [{"file": "a", "timezone": "Berlin"}]},
    'demand[2].name: "a" is taken': {"demand": [{"name": "a", "per_hour": 3}] * 2},
    "demand[1].per_hour: a shift would have more than the limit": {"demand": [{"per_hour": 1e9}]},
    'training.demand: there is no demand "peak"': {"training": {"demand": "peak"}},
    'agents[1].algorithm: unknown algorithm "sarssa"': {"agents": [{"algorithm": "sarssa"}]},
    "floor: give either map or file": {"floor": {"cell_m": 1}},
    "floor.map: the map is empty": {"floor": {"map": " \n"}},
    "floor.map, y=1: this row has 3 cells and the first has 4": {"floor": {"map": "P..D\n..."}},
    'floor.map, x=2, y=1: unknown letter "?"': {"floor": {"map": "P..D\n..?."}},
    "floor.legend.1: 'wall' is not one of the map letters": {"floor": {"map": "P1D", "legend": {"1": "wall"}}},
    "floor: it needs a pick station": {"floor": {"map": "..D"}},
    "floor: it needs a pick station (P or B), and a drop station (D or B) on another": {"floor": {"map": "B.."}},
    'station "P2" at x=4, y=0: robots cannot reach it from the other stations': {"floor": {"map": "P.D#P"}},
    'station "D2" at x=4, y=0: robots cannot leave it again': {"floor": {"map": "P.D>D"}},
    'station "D2" at x=4, y=0: robots cannot reach it from the other stations without': {"floor": {"map": "P.DXD"}},
    'station "P1" at x=0, y=0: it lies in a zone that is always closed': {"zones": [{"rect": [0, 0, 0, 0]}]},
    'stations[1].at: "A" at [5, 0] is off the map, which ends at x=4, y=2': {"stations": [station([5, 0])]},
    'stations[1].at: "A" at [-1, 0] is off the map': {"stations": [station([-1, 0])]},
    'stations[1].at: a pick station cannot stand on the "D" at [4, 0]': {"stations": [station([4, 0])]},
    'stations[1].at: the name "p1" is taken by the pick station at [0, 0]': {"stations": [station([1, 1], name="p1")]},
    "stations[1]: give either at or at_m": {"stations": [{"name": "A", "kind": "pick"}]},
    "fleet.robots: 16 robots do not fit on the 15 cells": {"fleet": {"robots": 16}},
    "fleet.robots: should be less than or equal to 10000, not 10001": {"fleet": {"robots": 10_001}},
    "fleet.robots: should be greater than or equal to 1, not 0": {"fleet": {"robots": 0}},
    "fleet.robots: should be a valid integer, not 2.5": {"fleet": {"robots": 2.5}},
    "fleet.robots: should be a valid integer, not True": {"fleet": {"robots": True}},
    "fleet.stall: should be less than or equal to 1, not 5": {"fleet": {"stall": 5}},
    "fleet.speed_m_s: should be a finite number, not nan": {"fleet": {"speed_m_s": math.nan}},
    "fleet.battery_wh: should be a finite number, not inf": {"fleet": {"battery_wh": math.inf}},
    "fleet: stall and drift are probabilities": {"fleet": {"stall": 0.6, "drift": 0.6}},
    "fleet: charge_below (0.95) must be less than charge_to (0.9)": {"fleet": {"charge_below": 0.95}},
    "fleet.diameter_m: a robot of 1.2 m does not fit in a cell of 1 m": {"fleet": {"diameter_m": 1.2}},
    "reward.time: should be greater than or equal to 0, not -1": {"reward": {"time": -1}},
    "zones[1].rect: it is off the map, which ends at x=4, y=2": {"zones": [{"rect": [1, 1, 2, 3]}]},
    "zones[1].rect: write it as [x0, y0, x1, y1]": {"zones": [{"rect": [2, 1, 1, 1]}]},
    "zones[1].rect_m: it is off the map, which covers x from 0 to 5 m": {"zones": [{"rect_m": [5, 0, 6, 1]}]},
    "zones[1]: closed = [] is ambiguous": {"zones": [{"rect": [1, 1, 1, 1], "closed": []}]},
    "zones[1]: the closure [9, 9] must end after it starts": {"zones": [{"rect": [1, 1, 1, 1], "closed": [[9, 9]]}]},
    "evaluation.shift_s: a shift has more than the limit": {"evaluation": {"shift_s": 1e10}},
}


@pytest.mark.parametrize("message", CASES)
def test_the_message_names_file_place_and_cause(desk, message):
    assert desk.refusal(**CASES[message]).startswith(f"site.toml: {message}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[floor]\nmap = P..D\n", r"not valid TOML: .*line 2"),
        ("name = “north”".encode(), "straight quotation marks"),
        (b'[floor]\nfile = "C:\\Users\\map.csv"', "with / between folders"),
        (b"[floor]\ncell_m = 1,5", "decimal point"),
        (b"a = " + b"9" * 5000, "not valid TOML"),
        (b"a = " + b"[" * 5000, "not valid TOML"),
        ('name = "Süd"'.encode("cp1252"), "not UTF-8 text"),
        (b"", "floor: this is required"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_scenario(desk, content, message):
    with pytest.raises(InputError, match=f"site.toml: .*{message}"):
        load(desk.folder / desk.write("site.toml", content))


def test_a_scenario_saved_on_windows_is_the_same(desk):
    text = '[floor]\nmap = """\n  P..D \n\n  ....\n"""\n[[demand]]\nper_hour = 9\n'
    clean = load(desk.folder / desk.write("site.toml", text))
    assert clean.spec.floor.map == "P..D\n....\n"
    assert load(desk.folder / desk.write("site.toml", "\ufeff" + text.replace("\n", "\r\n"))) == clean


def test_files_that_cannot_be_read(desk):
    assert desk.refusal(floor={"file": "none.map"}) == "none.map: cannot be read: No such file or directory"
    desk.write("logs/a.csv", "")
    assert desk.refusal(demand=[{"file": "logs"}]) == "logs: it is a folder or a device, not a file"
    assert "cannot be the name of a file" in desk.refusal(demand=[{"file": "a\0.csv"}])
    with pytest.raises(InputError, match='Did you mean "parts-depot"'):
        load("parts-depo")


@pytest.mark.parametrize("key", ["file", "keepout", "stations", "image", "log"])
def test_a_submitted_scenario_reads_only_its_own_folder(desk, key):
    inner = type(desk)(desk.folder / "job")
    outside = {
        "file": desk.write("floor.map", "P.D"),
        "keepout": desk.ros("mask", [[254]]),
        "stations": desk.write("stations.csv", "name,kind,x,y\nA,pick,1,1\n"),
        "log": desk.write("log.csv", "time,pick,drop\n0,P1,D1\n"),
    }
    inner.write("inner.yaml", (desk.folder / "mask.yaml").read_text().replace("mask.pgm", "../mask.pgm"))
    sections = {
        "file": {"floor": {"file": f"../{outside['file']}"}},
        "keepout": {"floor": {"map": "P.D", "keepout": f"../{outside['keepout']}"}},
        "stations": {"floor": {"map": "P.D\n...", "stations": str(desk.folder / outside["stations"])}},
        "image": {"floor": {"map": "P.D", "keepout": "inner.yaml"}},
        "log": {"demand": [{"file": f"../{outside['log']}"}]},
    }[key]
    assert inner.load(**sections).floor.cells
    assert "can refer only to the files sent with it" in inner.refusal(trusted=False, **sections)
