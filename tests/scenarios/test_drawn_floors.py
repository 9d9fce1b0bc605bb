"""Text maps and spreadsheet grids."""

import pytest

from scenarios import limits

ROWS = ["#####", "P.>.D", "#.#.#", "C...H"]
MAP = "".join(f"{row}\n" for row in ROWS)
CSV = "".join(",".join(row) + "\n" for row in ROWS)


def floor(desk, name, content=None, **keys):
    return desk.load(floor={"file": name if content is None else desk.write(name, content), **keys}).spec.floor.map


def refusal(desk, name, content=None, **keys):
    return desk.refusal(floor={"file": name if content is None else desk.write(name, content), **keys})


def test_moving_ai(desk):
    text = "type octile\r\nheight 2\r\nwidth 5\r\nmap\r\nS.G.E\r\n@OTW.\r\n"
    assert floor(desk, "a.map", text) == "P...D\n####.\n"
    assert floor(desk, "a.map", text, legend={"W": "X"}) == "P...D\n###X.\n"
    assert "the header says 3 rows of 5 cells, and 2 rows of 5" in refusal(desk, "a.map", text.replace("t 2", "t 3"))
    assert "limit of 4,000,000 cells" in refusal(desk, "a.map", text.replace("t 2", "t 800001"))


def test_a_text_map_with_a_legend(desk):
    assert floor(desk, "a.txt", "1111\n$ !@\n", legend={"1": "#", "$": "P", "@": "D", "!": ".", " ": "."}) == (
        "####\nP..D\n"
    )


SAVED = {
    "clean": CSV,
    "semicolons, mark and windows line ends": "\ufeff" + CSV.replace(",", ";").replace("\n", "\r\n"),
    "tabs": CSV.replace(",", "\t"),
    "spaces and small letters": CSV.replace(",", " , ").lower(),
    "title and margins": "Hall 3,,,,,,\n,,,,,,\n" + "".join(f",{line},\n" for line in CSV.split()) + ",,,,,,\n",
    "empty rows": CSV.replace("\n", "\n\n,,,,\n"),
    "floor left blank": CSV.replace(".", ""),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_a_grid(desk, way):
    assert floor(desk, "a.CSV", SAVED[way]) == MAP


def test_workbooks(desk):
    cells = [list(row) for row in ROWS]
    key = [["#", "wall"], [".", "floor"]]
    assert floor(desk, desk.xlsx("a.xlsx", Key=key, Hall=[[], *([None, *row] for row in cells)])) == MAP
    assert floor(desk, desk.ods("a.ods", cells)) == MAP
    two = desk.xlsx("a.xlsx", Old=[list("P.D")], New=cells)
    assert 'it has the sheets "Old", "New". Name the one that holds the floor' in refusal(desk, two)
    assert floor(desk, two, sheet="New") == MAP


def test_a_merged_rack_is_all_obstacle(desk):
    rows = [["P", None, None, "D"], [None, "#"], []]
    assert floor(desk, desk.xlsx("a.xlsx", merge=["B2:D3"], Hall=rows)) == "P..D\n.###\n.###\n"
    assert "Unmerge them" in refusal(desk, desk.ods("a.ods", [list("P#D")], numbercolumnsspanned=2))


def test_codes_of_the_sites_own(desk):
    legend = {"-1": "#", "0": ".", "in": "P", "Out": "D", "": "#"}
    assert floor(desk, desk.xlsx("a.xlsx", A=[["IN", 0, "out"], [-1.0, 0, None]]), legend=legend) == "P.D\n#.#\n"
    assert floor(desk, "a.csv", "in;0,0;Out\n-1.000e+00;0;", legend=legend) == "P.D\n#.#\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("P,.,D\n#,7,#", 'row 2, column B: unknown code "7". Draw with'),
        ("wall,wall,wall\nP,.,D", 'row 1, column A: unknown code "wall"'),
        ("P,.,D\n#,,#", "row 2, column B: the cell is empty"),
        ("P,.,D\n#,#", "row 2, column C: the cell is empty"),
        ("P,,D", "row 1, column B: the cell is empty"),  # its racks may be drawn in colour alone
        (",,\n", "the map is empty"),
    ],
)
def test_bad_grids(desk, content, message):
    assert refusal(desk, "a.csv", content).startswith(f"a.csv: {message}")


def test_the_cell_limit(desk, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 20)
    files = [desk.write("a.txt", MAP), desk.write("a.csv", CSV), desk.xlsx("a.xlsx", A=[list(row) for row in ROWS])]
    assert [floor(desk, file) for file in files] == [MAP] * 3
    monkeypatch.setattr(limits, "CELLS", 19)
    for file in files:
        assert "more than the limit of 19 cells" in refusal(desk, file)


def test_pockets_that_no_station_can_reach_are_dropped(desk):
    scenario = desk.load(floor={"file": desk.write("a.txt", "P.#.X\n..##.\nD#.##\n.#..#\n..#.#")})
    assert scenario.floor.rows == ("P.###", "..###", "D####", ".####", "..###")
    assert scenario.notes == ["Dropped 7 free cells that no station can reach."]
