import pytest

from scenarios import limits

FLOOR = ".....\n.###.\n....."
CELLS = "name,kind,x,y\nA-01,pick,1,0\nA-02,pick,1,0\nTor Süd,drop,4,2\n"
STATIONS = [("A-01", "pick", 1, 0), ("A-02", "pick", 1, 0), ("Tor Süd", "drop", 4, 2)]


def floor(desk, content, **keys):
    file = content if content.endswith(".xlsx") else desk.write("stations.csv", content)
    return {"map": FLOOR, "stations": file, **keys}


def listed(scenario):
    return [(station.name, station.kind, *station.at) for station in scenario.spec.stations]


@pytest.mark.parametrize(
    "content",
    [
        CELLS,
        "\ufeffList\r\n\r\nY;X;Type;Station;Z\r\n2,0;4;Drop-off;Tor Su\u0308d;c\r\n0;1;P; A-02;b\r\n0;1;PICK;A-01;a",
        "name;kind;x (m);y (m)\nA-01;pick;1,500;2,5 m\nA-02;pick;1,999;2\nTor Süd;drop;4;0,25\n",
        'name,kind,at_m\nA-01,pick,"[1.5, 2.5]"\nA-02,pick,1 2\nTor Süd,drop,"(4,0)"\n',
        "name,kind,x,y,x_m,y_m\nA-01,pick,1,0,1.5,2.5\nA-02,pick,1,0,1.5,2.5\nTor Süd,drop,4,2,4.5,0.5\n",
        CELLS + "A-01,pick,1,0\nTotal,,7,2\n",
    ],
    ids=["clean", "saved by hand", "metres", "pairs", "both", "repeats and total"],
)
def test_every_way_of_saving_gives_the_same_stations(desk, content):
    scenario = desk.load(floor=floor(desk, content))
    assert listed(scenario) == STATIONS
    assert scenario.floor.rows == (".P...", ".###.", "....D")


def test_one_workbook_can_hold_floor_stations_and_orders(desk):
    name = desk.xlsx(
        "site.xlsx",
        Floor=[list(row) for row in FLOOR.split()],
        Stations=[["name", "kind", "x", "y"], *STATIONS],
        Orders=[["time", "pick", "drop"], [0, "A-01", "Tor Süd"], [5, "a-02", "Tor Süd"]],
    )
    scenario = desk.load(floor={"file": name, "stations": name}, demand=[{"file": name}])
    assert listed(scenario) == STATIONS
    assert scenario.logs["demand 1"].pick.tolist() == [1, 1]


def test_the_sites_own_headers_and_one_kind(desk):
    keys = {"columns": {"name": "Platz", "x": "Spalte", "y": "Zeile"}, "stations_kind": "both"}
    scenario = desk.load(floor=floor(desk, "Platz,Spalte,Zeile\n1,0,0\n2,4,0", **keys))
    assert listed(scenario) == [("1", "both", 0, 0), ("2", "both", 4, 0)]


def test_a_pick_and_a_drop_can_share_a_cell(desk):
    scenario = desk.load(floor=floor(desk, CELLS + "Returns,drop,1,0"))
    assert scenario.floor.rows[0] == ".B..."


def test_a_name_replaces_the_letters_own_and_leaves_the_others(desk):
    stations = [{"name": "Rack", "kind": "pick", "at": [0, 0]}, {"name": "In", "kind": "pick", "at": [2, 0]}]
    names = [station.name for station in desk.load(floor={"map": "PPB"}, stations=stations).spec.stations]
    assert names == ["Rack", "P2", "B1", "In"]  # B1 stays, as the name of the drop


def test_places_on_a_rack_move_to_the_nearer_aisle_when_asked(desk):
    content = "name,kind,x_m,y_m\nUpper,pick,2.5,1.75\nLower,drop,2.5,1.2\n"
    assert desk.refusal(floor=floor(desk, content)) == (
        'stations.csv: row 2: "Upper" at [2.5, 1.75] m is on an obstacle, or too near one. The nearest open cell is at'
        " [2.5, 2.5] m, 0.75 m away; floor.snap_m moves stations that far"
    )
    scenario = desk.load(floor=floor(desk, content, snap_m=0.75))
    assert scenario.floor.rows == ("..P..", ".###.", "..D..")
    assert scenario.notes == ["Moved 2 stations off obstacles, by up to 0.75 m."]


BAD = {
    'row 5, column "kind": "shelf" is not a kind of station': "B,shelf,0,0",
    'row 5, column "x": "0.5" is not a whole cell': "B,pick,0.5,0",
    'row 5, column "x": "1e300" is too large': "B,pick,1e300,0",
    'row 5, column "y": "n/a" is not a number': "B,pick,0,n/a",
    'row 5, column "name": the cell is empty': ",pick,0,0",
    'row 5: "B" at [0, 3] is off the map': "B,pick,0,3",
    'row 5: "B" at [2, 1] is on an obstacle': "B,pick,2,1",
    'row 5: the name "a-01" is taken by the pick station at [1, 0]': "a-01,pick,0,0",
    'row 5: "B" would make the cell [1, 0] a charger and a pick station at once': "B,charger,1,0",
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_row_is_named(desk, message):
    assert desk.refusal(floor=floor(desk, CELLS + BAD[message])).startswith(f"stations.csv: {message}")


def test_bad_tables(desk, monkeypatch):
    assert "x and y name one cell" in desk.refusal(floor=floor(desk, "name,kind,x,y,x_m,y_m\nA,pick,0,0,0.5,0.5"))
    assert "both x_m and y_m" in desk.refusal(floor=floor(desk, "name,kind,x,y_m\nA,pick,0,0"))
    assert "floor.stations_kind" in desk.refusal(floor=floor(desk, "name,x,y\nA,0,0"))
    monkeypatch.setattr(limits, "STATIONS", 2)
    assert "limit of 2 rows" in desk.refusal(floor=floor(desk, CELLS))
    assert "limit of 2 stations" in desk.refusal(floor={"map": "PPD"})
