import datetime as dt

import pytest

MOMENTS = [dt.datetime(2024, 3, 2, 0, 5), dt.datetime(2024, 3, 2, 12, 30), dt.datetime(2024, 3, 14, 19, 10)]
SECONDS = [0, 12 * 3600 + 25 * 60, 12 * 86_400 + 19 * 3600 + 5 * 60]


def demand(desk, times, header="time", **keys):
    rows = "".join(f"{time};P1;D1\n" for time in times)
    return [{"file": desk.write("log.csv", f"{header};pick;drop\n{rows}"), **keys}]


def seconds(desk, times, **keys):
    return desk.load(demand=demand(desk, times, **keys)).logs["demand 1"].created_s.tolist()


def refusal(desk, times, **keys):
    return desk.refusal(demand=demand(desk, times, **keys))


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S,000 UTC"),
        *("%Y/%m/%d %H:%M", "%Y%m%dT%H%M%SZ", "%Y%m%d%H%M%S", "%Y%m%d %H:%M", "%Y-%m-%d-%H.%M.%S.%f"),
        *("%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%m/%d/%y, %I:%M\u202f%p", "%d-%m-%y %H:%M", "%d.%m.%y %H:%M"),
        *("%d.%m.%Y %H:%M Uhr", "%d. %m. %Y %H:%M", "%d.%m.%Y %H.%M.%S", "%d/%m/%Y %Hh%M", "%Y年%m月%d日 %H:%M"),
        *("%d %b %Y %H:%M", "%B %d, %Y at %I:%M %p", "%d-%b-%y %I.%M.%S.%f %p", "%a, %d %b %Y %H:%M:%S +0000"),
        *("%d. März %Y %H:%M", "%d mars %Y %H:%M", "%d de marzo de %Y %H:%M", "%d марта %Y %H:%M", "%a %d/%m/%Y %H:%M"),
    ],
)
def test_spellings_of_a_moment(desk, spelling):
    assert seconds(desk, [moment.strftime(spelling) for moment in MOMENTS]) == SECONDS


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d;%H:%M", "%d.%m.%y;%H.%M.%S", "%m/%d/%Y;%I:%M %p", "%Y%m%d;%H%M%S", "%Y-%m-%d 00:00:00;%H:%M:%S"],
)
def test_date_and_time_in_two_columns(desk, spelling):
    times = [moment.strftime(spelling) for moment in MOMENTS]
    assert seconds(desk, times, header="Date;Time") == SECONDS
    assert seconds(desk, times, header="Tag;Zeit", columns={"date": "Tag", "time": "Zeit"}) == SECONDS


def test_dates_in_a_column_that_was_not_named_are_not_overlooked(desk):
    times = ["14.03.2024;08:00", "15.03.2024;08:00"]
    assert 'Add date = "Tag" to demand.columns' in refusal(desk, times, header="Tag;Time")


def test_times_of_day_alone_are_one_day(desk):
    assert seconds(desk, ["9:00", "08:30:15"]) == seconds(desk, ["090000", "083015"]) == [0, 1785]


def test_time_zones(desk):
    same_moment = ["2024-03-31 01:00Z", "2024-03-31 03:00+02:00", "2024-03-31 06:30 +0530", "2024-03-30 21:00 EDT"]
    assert seconds(desk, [*same_moment, "2024-03-30 20:00-05", "2024-03-31 02:00:01 GMT+1"]) == [0, 0, 0, 0, 0, 1]
    across_the_change = ["2024-03-31 01:59", "2024-03-31 03:00"]
    assert seconds(desk, across_the_change, timezone="Europe/Berlin") == [0, 60]
    assert seconds(desk, across_the_change) == [0, 3660]
    mixed = ["2024-01-10 08:00Z", "2024-01-10 09:01"]
    assert 'row 3, column "time": "2024-01-10 09:01" lacks a time zone' in refusal(desk, mixed)
    assert seconds(desk, mixed, timezone="Europe/Berlin") == [0, 60]
    repeated = desk.load(demand=demand(desk, ["2024-10-27 02:30", "2024-10-27 04:00"], timezone="Europe/Berlin"))
    assert "1 row in an hour when the clocks changed" in repeated.notes[0]


def test_an_offset_behind_utc_after_a_time_without_marks(desk):
    assert seconds(desk, ["20240314T083000-05:00", "20240314T143001+01:00"]) == [0, 1]


def test_day_and_month_are_settled_by_the_whole_column_or_by_the_user(desk):
    doubtful = ["01/02/2024 08:00", "02/02/2024 08:00"]
    assert refusal(desk, doubtful) == (
        'log.csv: row 2, column "time": day and month cannot be told apart in "01/02/2024", or from the rest of the'
        ' column. Set demand.date_order to "day-first" (01 February 2024) or "month-first" (02 January 2024)'
    )
    assert seconds(desk, doubtful, date_order="day-first") == [0, 86_400]
    assert seconds(desk, doubtful, date_order="month-first") == [0, 31 * 86_400]
    assert seconds(desk, [*doubtful, "02/13/2024 08:00"]) == [0, 31 * 86_400, 42 * 86_400]
    assert 'row 2, column "time": "13/02/2024" is not month-first, as demand.date_order says' in refusal(
        desk, ["13/02/2024 08:00"], date_order="month-first"
    )


def test_a_short_year_that_comes_first_is_not_taken_for_the_day(desk):
    times = ["24/03/14 08:00", "24/03/15 08:00"]
    assert '"year-first" (14 March 2024)' in refusal(desk, times)
    assert seconds(desk, times, date_order="year-first") == [0, 86_400]


def test_numbers_in_other_units(desk):
    assert seconds(desk, [1_710_403_200, 1_710_403_260]) == [0, 60]
    assert seconds(desk, [1_710_403_200_000, 1_710_403_260_500], time_unit="ms") == [0, 60.5]
    assert seconds(desk, ["45365,3333333333", "45365,375"], time_unit="days") == [0, 3600]
    assert seconds(desk, [45_365, 45_400], time_unit="s") == [45_365, 45_400]
    assert seconds(desk, [1, 90], time_unit="min") == [60, 5400]
    assert seconds(desk, ["1.200", "900"], decimal=",") == [900, 1200]
    assert seconds(desk, ["45365;08:00", "45366;08:00"], header="date;time") == [0, 86_400]
    assert seconds(desk, ["2024-03-14;70", "2024-03-15;10"], header="date;time", time_unit="s") == [0, 86_340]
    assert seconds(desk, ["2024-03-14;70", "2024-03-15;90000"], header="date;time") == [70, 90_000]


BAD = {
    '"14/03/2024" is not month-first, as "03/13/2024" in row 2 is': ["03/13/2024 8:00", "14/03/2024 8:00"],
    '"2024-02-30" is not a date': ["2024-02-28 08:00", "2024-02-30 08:00"],
    '"1900-01-01" is not a date': ["2024-02-28 08:00", "1900-01-01 00:00"],
    '"9999-12-31" is not a date': ["2024-02-28 08:00", "9999-12-31 00:00"],
    '"14 Mar" is not a date': ["2024-02-28 08:00", "14 Mar 08:00"],
    '"02-Mar-2" is not a date': ["2024-02-28 08:00", "02-Mar-2 08:00"],
    '"100000:00" is not a time of day': ["08:00", "100000:00"],
    '"soon" is not a date, a time or a number of seconds': ["2024-02-28 08:00", "soon"],
    '"2024-02-28 25:00" is not a time of day': ["2024-02-28 08:00", "2024-02-28 25:00"],
    '"2024-02-28 13:00 PM" is not a time of day': ["2024-02-28 08:00", "2024-02-28 13:00 PM"],
    '"2024-02-29" lacks a time of day, which "2024-02-28 08:00" in row 2 has': ["2024-02-28 08:00", "2024-02-29"],
    '"09:00" lacks a date': ["2024-02-28 08:00", "09:00"],
    '"IST" is not a known time zone': ["2024-02-28 08:00Z", "2024-02-28 09:00 IST"],
    '"2024-12-03" stands among dates like "3/13/2024"': ["3/13/2024 08:00", "2024-12-03 08:00"],
    'the "." in "1.200" may mark decimals or thousands. Set demand.decimal': ["900", "1.200"],
}


@pytest.mark.parametrize("message", BAD)
def test_a_time_is_never_guessed(desk, message):
    assert refusal(desk, BAD[message]).startswith(f'log.csv: row 3, column "time": {message}')


@pytest.mark.parametrize(
    ("header", "times", "message"),
    [
        ("time", ["45365,3", "45366,4"], 'Set demand.time_unit to "days"'),
        ("time", ["1710403200000", "1710403260000"], 'Set demand.time_unit to "ms"'),
        ("time", ["2024-03-14 00:00:00", "2024-03-15 00:00:00"], "dates but no times"),
        ("time", ["20240314", "20240315"], "dates but no times"),
        ("date;time", ["2024-03-14;0,35", "2024-03-14;0,5"], 'Set demand.time_unit to "days"'),
        ("date;time", ["2024-03-14;830", "2024-03-14;1415"], "may be a time of day"),
        ("date;time", ["2024-03-14;8.30", "2024-03-14;14.15"], "may be a time of day"),
        ("date;time", ["2024-03-14;870", "2024-03-15;70"], "start again with each date"),
    ],
)
def test_numbers_that_may_not_be_seconds(desk, header, times, message):
    assert message in refusal(desk, times, header=header)
