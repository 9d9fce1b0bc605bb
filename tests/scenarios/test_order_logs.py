"""Logs as people save them give the orders of the clean file, or a message that names the row."""

import datetime as dt
import random
import zipfile

import pytest

from scenarios import limits
from scenarios.overview import caveats, overview

CLEAN = "time,pick,drop\n0,P1,D1\n12.5,P2,D2\n1234.5,P2,D1\n"
ORDERS = [(0, 0, 4), (12.5, 10, 14), (1234.5, 10, 4)]


def read(desk, content, name="log.csv", stations=(), **keys):
    file = name if content is None else desk.write(name, content)
    scenario = desk.load(demand=[{"file": file, **keys}], stations=list(stations))
    return list(zip(*(column.tolist() for column in scenario.logs["demand 1"]), strict=True))


def refusal(desk, content, name="log.csv", **keys):
    return desk.refusal(demand=[{"file": name if content is None else desk.write(name, content), **keys}])


SAVED = {
    "clean": CLEAN,
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in (";", "\t", "|", "~", "^", " ", ", ")},
    "byte-order mark before a quote": "\ufeff" + CLEAN.replace("time", '"time"'),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "end-of-file mark": CLEAN + "\x1a",
    "title": 'Pick report; "March"\n\nExported,2024-04-01\n' + CLEAN.replace("P1", '"P1"'),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,\n"),
    "header repeated": CLEAN.replace("12.5", "time,pick,drop\n12.5"),
    "units": CLEAN.replace("drop\n", "drop\n[s],-,-\n"),
    "total": CLEAN + "Total,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "extra columns": ',Drop,note,TIME , Pick\n0,D1,"a, b\nc",0,P1\n1,D2,12" pipe,12.5,P2\n2,D1,,1234.5,P2',
    "unsorted": "time,pick,drop\n1234.5,P2,D1\n0,P1,D1\n12.5,P2,D2\n",
    "case and spaces": "Time (s),PICK,drop\n0, p1 ,d 1\n12.5,\u00a0P2,D2\0\n1234.5,\uff30\uff12,D1\u200b\n",
    "decimal commas": "time;pick;drop\n0;P1;D1\n12,5;P2;D2\n1.234,5;P2;D1\n",
    "quoted decimal commas": 'time,pick,drop\n0,P1,D1\n"12,5",P2,D2\n"1\u202f234,5",P2,D1\n',
    "thousands": 'time,pick,drop\n0,P1,D1\n1.25E+01,P2,D2\n"1,234.5",P2,D1\n',
    "three decimals": "time\tpick\tdrop\n0.000\tP1\tD1\n12.500\tP2\tD2\n1234.500\tP2\tD1\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_orders(desk, way):
    assert read(desk, SAVED[way]) == ORDERS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_need_their_key(desk, encoding):
    content = CLEAN.replace("D1", "Süd").encode(encoding)
    assert "log.csv: not UTF-8 text. Save it again as UTF-8, or set demand.encoding" in refusal(desk, content)
    assert read(desk, content, encoding=encoding, stations=[{"name": "Süd", "kind": "drop", "at": [4, 0]}]) == ORDERS


@pytest.mark.parametrize(
    ("name", "written"),
    [("Café", "CAFE\u0301"), ("Straße 1", "STRASSE1"), ("Склад", "СКЛАД"), ("货架", "货架"), ("007", "7.0")],
)
def test_names_in_any_script_and_spelling(desk, name, written):
    assert read(desk, CLEAN.replace("P1", written), stations=[{"name": name, "kind": "pick", "at": [0, 0]}]) == ORDERS


def test_a_loose_spelling_never_chooses_between_two_stations(desk):
    stations = [{"name": "A 11", "kind": "pick", "at": [0, 0]}, {"name": "A1 1", "kind": "pick", "at": [0, 2]}]
    assert read(desk, "time,pick,drop\n0,a1 1,D1", stations=stations) == [(0, 10, 4)]
    file = desk.write("log.csv", "time,pick,drop\n0,A11,D1")
    assert 'no pick station "A11"' in desk.refusal(stations=stations, demand=[{"file": file}])


def test_the_sites_own_headers_and_one_drop(desk):
    content = "Erstellt am;Lagerplatz;pick\n0;P1;x\n5;P2;y\n"
    assert read(desk, content, columns={"time": "erstellt am", "pick": "Lagerplatz"}, drop="d2") == [
        (0, 0, 14),
        (5, 10, 14),
    ]
    assert read(desk, CLEAN.replace("D1", ""), drop="D1") == ORDERS


def test_lines_of_one_order_make_its_longest_trip_at_its_first_time(desk):
    lines = ["30,P1,A-1", "20,P1,A-2", "40,P2,a-1", "50,P1,A-1"]
    for _ in range(4):
        content = "time,pick,Order No\n" + "\n".join(lines)
        assert read(desk, content, group_by="order no", drop="D1") == [(20, 0, 4), (30, 10, 4)]
        lines.append(lines.pop(0))


def test_the_order_of_rows_changes_nothing_even_among_equal_times(desk):
    rows = [f"2024-03-{14 + n % 2},P{1 + n % 3 % 2},D{1 + n % 5 % 2}" for n in range(60)]
    first = read(desk, "date,pick,drop\n" + "\n".join(rows), hours=[8, 17])
    random.Random(1).shuffle(rows)
    assert read(desk, "date,pick,drop\n" + "\n".join(rows), hours=[8, 17]) == first
    picks = [pick for _, pick, _ in first[:30]]
    assert picks != sorted(picks)


def test_days_are_spread_over_their_hours_and_the_user_is_told(desk):
    content = "date,pick,drop\n" + "2024-03-14,P1,D1\n" * 4 + "2024-03-15,P1,D1\n" * 2
    assert "demand.hours = [8, 17]" in refusal(desk, content)
    assert [order[0] / 3600 for order in read(desk, content, hours=[8, 16])] == [0, 2, 4, 6, 24, 28]
    assert [order[0] / 3600 for order in read(desk, content, hours=[22, 2])] == [0, 1, 2, 3, 24, 26]
    scenario = desk.load(demand=[{"file": "log.csv", "hours": [8.5, 17]}])
    (caveat,) = caveats(scenario)
    assert "from 08:30 to 17:00. This hides peaks" in caveat
    assert "    Busiest hour: 1 order from Thu 14 Mar 2024 08:30" in overview(scenario)
    assert caveats(desk.load()) == []


BAD = {
    'row 3, column "pick": there is no pick station "P22". Did you mean "P2"?': CLEAN.replace("P2,D2", "P22,D2"),
    'row 5, column "drop": "P1" is a pick station, not a drop station': "Title\n\n" + CLEAN.replace("D2", "P1"),
    'row 3, column "drop": the cell is empty': CLEAN.replace(",D2", ""),
    'row 3, column "time": the cell is empty': CLEAN.replace("12.5", ""),
    'row 3, column "time": "nan" is not a number': CLEAN.replace("12.5", "nan"),
    'row 3, column "time": "1e999" is too large': CLEAN.replace("12.5", "1e999"),
    'row 3, column "time": "-1" is not a time from 0': CLEAN.replace("12.5", "-1"),
    'row 4, column "time": "3,5" is not a number with a decimal point': CLEAN.replace("1234.5", '"3,5"'),
    'row 2, column "pick": there is no pick station "\\x1b[31m"': CLEAN.replace("P1", "\x1b[31m"),
    "row 3: it has 4 cells and the header has 3": CLEAN.replace("12.5", "12,5"),
    "row 3: a quotation mark is out of place or never closed": CLEAN.replace("P2,D2", '"P2,D2'),
    "row 2: a quotation mark is out of place": 'time,pick,drop,note\n0,P1,D1,"\n1,P1,D1,x\n2,P1,D1,"\n',
    'row 1: there is no column "pick". The columns are "time", "from", "drop". Name': CLEAN.replace("pick", "from"),
    'row 2: there is no column "drop". The columns are "time", "pick"': "All orders of May\ntime;pick\n0;P1\n",
    'row 1: 2 columns are headed "pick"': CLEAN.replace("drop", "drop,Pick"),
    "row 1: there are no rows under the header": "time,pick,drop\n\n",
    "the file is empty": "\n",
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_row_is_named_with_its_value(desk, message):
    assert refusal(desk, BAD[message]).startswith(f"log.csv: {message}")


def test_mistakes_in_the_keys(desk):
    assert 'row 1: there is no column "Order". The columns' in refusal(desk, CLEAN, group_by="Order")
    assert refusal(desk, CLEAN, drop="D9").startswith('site.toml: demand[1].drop: there is no drop station "D9"')
    assert "demand.hours would discard" in refusal(desk, CLEAN, hours=[8, 17])
    assert "not a workbook" in refusal(desk, CLEAN, sheet="May")
    file = desk.write("log.csv", "time,pick,drop\n0,B1,B2\n0,B2,b2")
    assert 'row 3: the pick "B2" and the drop are on one cell' in desk.refusal(
        floor={"map": "B.B"}, demand=[{"file": file}]
    )


def test_an_order_is_not_mistaken_for_a_total(desk):
    content = "customer,time,pick,drop\nAcme,0,P1,\nTotal,5,P1,\n"
    assert len(read(desk, content, drop="D1")) == 2


def test_the_row_limit(desk, monkeypatch):
    monkeypatch.setattr(limits, "ORDER_ROWS", 3)
    assert read(desk, "Title\n" + CLEAN) == ORDERS
    assert refusal(desk, CLEAN + "not,even,read") == "log.csv: the table has more than the limit of 3 rows"
    assert "a line is longer than the limit" in refusal(desk, "x" * 5_000_000)


MOMENTS = [dt.datetime(2024, 3, 14, 23, 59, 47), dt.datetime(2024, 3, 15), dt.datetime(2024, 3, 15, 8, 0, 1)]
STAMPED = [(0, 0, 4), (13, 0, 4), (28_814, 0, 4)]


def test_workbooks_with_date_cells(desk):
    rows = [[], [None, "Orders"], [None, "Time", "Pick", "Drop"], *([None, at, "P1", "D1"] for at in MOMENTS)]
    assert read(desk, None, desk.xlsx("log.XLSX", Notes=[["Read me"]], Empty=[], Orders=rows)) == STAMPED
    assert read(desk, None, desk.ods("log.ods", [row[1:] for row in rows[2:]])) == STAMPED
    apart = [["date", "time", "pick", "drop"], *([at.date(), at.time(), "P1", "D1"] for at in MOMENTS)]
    assert read(desk, None, desk.xlsx("log.xlsx", Orders=apart)) == STAMPED
    rows[4][2] = "#N/A"
    assert 'row 5, column "Pick": there is no pick station "#N/A"' in refusal(desk, None, desk.xlsx("a.xlsx", A=rows))


def test_workbooks_with_numbers_for_names_and_durations_for_times(desk):
    rows = [["time", "pick", "drop"], [dt.timedelta(hours=1), 101, "D1"], [dt.timedelta(hours=26), 101.0, "D1"]]
    stations = [{"name": "101", "kind": "pick", "at": [0, 0]}]
    assert read(desk, None, desk.xlsx("log.xlsx", A=rows), stations) == [(0, 0, 4), (90_000, 0, 4)]


def test_of_two_sheets_of_orders_one_must_be_named(desk):
    header = ["time", "pick", "drop"]
    name = desk.xlsx("log.xlsx", May=[header, [1, "P1", "D1"]], June=[header, [2, "P1", "D1"]])
    assert 'the sheets "May" and "June" each hold such a table. Name one with demand.sheet' in refusal(desk, None, name)
    assert read(desk, None, name, sheet="june") == [(2, 0, 4)]
    assert "there is no sheet 'July'. It has 'May', 'June'" in refusal(desk, None, name, sheet="July")


def test_workbooks_that_are_damaged_or_would_inflate(desk, monkeypatch):
    assert "log.xlsx: cannot be read as a workbook" in refusal(desk, CLEAN, "log.xlsx")
    small = desk.xlsx("small.xlsx", A=[["time", "pick", "drop"], [1, "P1", "D1"]])
    with zipfile.ZipFile(desk.folder / small) as source, zipfile.ZipFile(desk.folder / "far.xlsx", "w") as far:
        for name in source.namelist():  # one cell in the last corner makes a sheet of 17 billion
            far.writestr(name, source.read(name).replace(b'r="C2"', b'r="XFD1048576"'))
    assert refusal(desk, None, "far.xlsx").startswith("far.xlsx: ")
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 10_000)
    assert "unpacked, it is larger than the limit of 10,000 bytes" in refusal(desk, None, small)
