"""Files as database clients, report writers and spreadsheets leave them."""

import datetime as dt

import pytest

from scenarios.load import load
from warehouse.errors import InputError

HEADER = "time,pick,drop\n"
ROWS = "2024-03-14 08:00:00,P1,D1\n2024-03-14 08:01:00,P2,D2\n"
BARRED = "|2024-03-14 08:00:00|P1|D1|\n|2024-03-14 08:01:00|P2|D2|\n"
OPEN_FLOOR = ".....\n.....\n....."


def demand(desk, text, **keys):
    return [{"file": desk.write("log.csv", text), **keys}]


def seconds(desk, text, **keys):
    return desk.load(demand=demand(desk, text, **keys)).logs["demand 1"].created_s.tolist()


def log(times, header="time"):
    return f"{header};pick;drop\n" + "".join(f"{time};P1;D1\n" for time in times)


def stations(desk, text, **keys):
    return {"map": OPEN_FLOOR, "stations": desk.write("places.csv", text), **keys}


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "----,----,----\n" + ROWS + "\n(2 rows affected)\n\nCompletion time: 2024-03-14T10:00:00+01:00\n",
        " time | pick | drop\n------+------+-----\n" + ROWS.replace(",", " | ") + "(2 rows)\n",
        "List display\n-------\n|time|pick|drop|\n|------|\n" + BARRED + "-------\n",
        HEADER + ROWS + "2 rows selected.\n",
        HEADER + ROWS + "Generated on 14.03.2024,,\n",
        HEADER + ROWS.replace("D1\n", "D1\nTime,Pick,Drop\n"),
        "time,pick,drop,size\n,,,mm\n" + ROWS,
        "# " + HEADER + ROWS,
        "Date:,14.03.2024,Pick,all,Drop,all\nTime (UTC),Pick,Drop\n" + ROWS,
        HEADER + ROWS.replace("P1", '="P1"'),
        HEADER + ROWS.replace("P1", '"P1" '),
        "time,pick,drop,item\n" + ROWS.replace("D1", 'D1,"Big" box').replace("D2", 'D2,"12\\" pipe"'),
    ],
)
def test_an_export_gives_the_orders_of_the_clean_file(desk, text):
    orders = desk.load(demand=demand(desk, text)).logs["demand 1"]
    assert [column.tolist() for column in orders] == [[0, 60], [0, 10], [4, 14]]


def test_footers_are_noted(desk):
    notes = desk.load(demand=demand(desk, HEADER + ROWS + "-----\n(2 rows)\n")).notes
    assert notes == ["In log.csv, row 4 is a rule or a footer, and was left out, with 1 more."]


@pytest.mark.parametrize(
    ("text", "keys", "cause"),
    [
        (HEADER + ROWS + "2024-03-14 08:02\n", {}, 'row 4, column "pick": the cell is empty'),
        ('time,pick,a,drop,b\n1,P1,"Big,D2,12" pipe\n', {"drop": "D1"}, "row 2: a quotation mark"),
        ('time,pick,a,drop\n1,P1\n2,P1,"a,D2" b\n', {"drop": "D1"}, "row 3: a quotation mark"),
        (HEADER + '1,P1,"D1', {}, "row 2: a quotation mark"),
        ('"time,pick,drop"\n"1,P1,D1"\n', {}, "the whole header is in one cell"),
        (log(["1.71E+09", "1.71E+09"]), {}, '"1.71E+09" has lost its last digits'),
        (log([14032024, 15032024]), {}, '"14032024" may be a date'),
        (log(["05:30", "45:10"]), {}, '"45:10" may be hours and minutes, or minutes and seconds'),
        (log(["8:00;AM", "1:00;PM"], "time;half"), {}, 'column "half": the times, such as "8:00", seem to need'),
        (log(["35;2024-03-14 08:00"], "time;timestamp"), {}, 'column "timestamp": this or "time" may hold'),
        (log(["35;2024-03-14 08:00"], "time;date"), {}, 'column "date": this or "time" may hold'),
        (log(["20240314;0", "20240314;140005"], "date;time"), {}, '"140005" may be a time of day'),
        (log([830, 875]), {"time_unit": "hhmm"}, 'row 3, column "time": "875" is not a time of day'),
        (log(["4,5E+11;1", "4,5E+11;2"], "no;time"), {"group_by": "no"}, '"4,5E+11" has lost its last digits'),
        (log(["NULL;1", "NULL;2"], "no;time"), {"group_by": "no"}, '"NULL" names no order'),
        (
            log([f"{number};2024-03-{day} 08:00" for day in (14, 15) for number in range(10)], "no;time"),
            {"group_by": "no"},
            'the lines of 10 orders, such as "0", are from different days. If the numbers start again',
        ),
    ],
)
def test_what_would_be_misread_is_refused(desk, text, keys, cause):
    assert cause in desk.refusal(demand=demand(desk, text, **keys))


@pytest.mark.parametrize(("spelling", "unit"), [("{}{:02}00", "hhmmss"), ("{}{:02}", "hhmm"), ("{}.{:02}", "hhmm")])
def test_a_clock_written_as_a_number_is_not_taken_for_seconds(desk, spelling, unit):
    text = log(spelling.format(*divmod(minute, 60)) for minute in range(480, 620, 7))
    assert f'Set demand.time_unit to "{unit}"' in desk.refusal(demand=demand(desk, text))
    assert seconds(desk, text, time_unit=unit) == list(range(0, 140 * 60, 420))


def test_a_clock_written_as_a_number_joins_its_date(desk):
    text = log(["20240314;235950", "20240315;5"], "date;time")
    assert seconds(desk, text, time_unit="hhmmss") == [0, 15]


@pytest.mark.parametrize("step", [7, 50, 100, 1000])
def test_round_seconds_are_no_clock(desk, step):
    times = list(range(0, 23 * step, step))
    assert seconds(desk, log(times)) == times


def test_a_stated_unit_is_used(desk):
    assert seconds(desk, log([500, 2000], "Wait (ms)"), columns={"time": "Wait (ms)"}) == [0.5, 2]
    assert seconds(desk, HEADER + "min,,\n1,P1,D1\n2,P1,D1\n") == [60, 120]


@pytest.mark.parametrize(
    "stamp",
    [
        *("Mar 14 2024  1:00:05:000PM", "Thu Mar 14 13:00:05 CET 2024", "Thu Mar 14 13:00:05 2024"),
        *("14MAR2024:13:00:05", "14/Mar/2024:13:00:05 +0000", "13:00:05 14/03/2024", "14/03/2024 à 13:00:05"),
        *("2024/03/14 下午 1:00:05", "2024. 3. 14. 오후 1:00:05", "14.3.2024 klo 13.00.05"),
    ],
)
def test_other_spellings_of_a_moment(desk, stamp):
    assert desk.load(demand=demand(desk, log([stamp]))).log_starts["demand 1"] == dt.datetime(2024, 3, 14, 13, 0, 5)


@pytest.mark.parametrize("no_date", ["1899-12-30", "01.01.1900", "1/1/1970"])
def test_the_date_that_a_database_gives_a_time_of_day_is_ignored(desk, no_date):
    assert seconds(desk, log([f"14.03.2024;{no_date} 23:59", f"15.03.2024;{no_date} 00:01"], "date;time")) == [0, 120]


def test_long_order_numbers_in_a_workbook_stay_apart(desk):
    rows = [["no", "time", "pick", "drop"], [1234567890123456, 5, "P1", "D1"], [1234567890123457, 6, "P1", "D1"]]
    scenario = desk.load(demand=[{"file": desk.xlsx("log.xlsx", orders=rows), "group_by": "no"}])
    assert scenario.spec.demand[0].orders_read == 2


def test_a_path_from_windows(desk):
    desk.write("data/log.csv", HEADER + ROWS)
    assert desk.load(demand=[{"file": "data\\log.csv"}]).spec.demand[0].orders_read == 2
    assert "Write a path with /" in desk.refusal(demand=[{"file": "data\new.csv"}])
    assert "only to the files sent with it" in desk.refusal(trusted=False, demand=[{"file": "..\\log.csv"}])


def test_a_sites_own_words_for_kinds(desk):
    text = "name,kind,x,y\nA,Shelf,0,0\nB,Pick/Drop,1,0\nC,Charging station,2,0\nD,pick,3,0\nD,drop,3,0\n"
    assert 'floor.kinds = { "Shelf" = "pick" }' in desk.refusal(floor=stations(desk, text))
    found = desk.load(floor=stations(desk, text, kinds={"shelf": "pick"})).spec.stations
    assert [station.kind for station in found] == ["pick", "both", "charger", "both"]


def test_coordinates_keep_their_stated_unit(desk):
    text = "name,kind,X [mm],Y [mm]\nA,pick,500,500\nB,drop,4500,2500\n"
    floor = stations(desk, text, columns={"x_m": "X [mm]", "y_m": "Y [mm]"})
    assert {station.name: station.at for station in desk.load(floor=floor).spec.stations} == {"A": [0, 2], "B": [4, 0]}
    in_metres = stations(desk, "name,kind,x,y\n,,m,m\nA,pick,0,0\nB,drop,4,2\n")
    assert 'column "x": it is in m, and x and y count cells' in desk.refusal(floor=in_metres)


@pytest.mark.parametrize(
    "text", [",0,1,2\n0,P,.,.\n1,.,#,D\n", "1,2,3\nP,.,.\n.,#,D\n", "Hall 2\n,,1,2,3\n,2,P,.,.\n,1,.,#,D\n"]
)
def test_numbers_along_a_grids_edges_are_left_out(desk, text):
    assert desk.load(floor={"file": desk.write("grid.csv", text)}).spec.floor.map.split() == ["P..", ".#D"]


def test_no_drawn_cell_is_taken_for_a_rows_number(desk):
    grid = desk.write("grid.csv", ",1,2,3\n#,P,.,.\n#,.,#,D\n")
    assert "row 2, column A: the columns are numbered" in desk.refusal(floor={"file": grid})


def test_doubtful_grids_are_noted(desk):
    gap, crosses = desk.load(floor={"file": desk.write("grid.csv", "P,.,x\n,,\n.,.,D\n")}).notes
    assert gap.startswith("Row 2 is empty")
    assert crosses.startswith("X is restricted floor")


@pytest.mark.parametrize(
    ("line", "advice"),
    [("a = True", "in small letters"), ("a = log.csv", "in quotation marks"), ("a = [08, 17]", "as 8 or 0.05")],
)
def test_slips_in_a_scenario_get_advice(desk, line, advice):
    with pytest.raises(InputError, match=advice):
        load(desk.folder / desk.write("site.toml", line))
