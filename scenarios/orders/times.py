"""When each row of a log was ordered, from its time column, its date column or both."""

import re
from array import array
from typing import NamedTuple

import numpy as np

from scenarios.orders import clock, dates
from scenarios.orders.clock import DAY_S
from scenarios.schema import LARGEST, DemandSpec
from scenarios.tables.columns import Column, Table
from scenarios.tables.numbers import decimal_mark, is_number, read_numbers, refuse_shortened
from warehouse.arrays import Floats
from warehouse.errors import InputError, counted, quoted

UNIT_S = {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "days": DAY_S}
UNIX_TIMES = 1e9, 7e9  # 2001 to 2191
SERIAL_DAYS, SERIAL_1970 = (36_526, 55_000), 25_569  # a spreadsheet's numbers for 2000 to 2050, and for 1970
LONGEST_SERIAL_SPAN = 1_100  # days; as seconds, a log this short that starts ten hours in is unlikely
CLOCK_MINUTES = 12  # different minutes, all below 60, that are too many for chance
NO_DATE = re.compile(r"1899\D12\D3[01]|3[01]\D12\D1899|12\D3[01]\D1899|19[07]0\D0?1\D0?1|0?1\D0?1\D19[07]0")
DATE_DIGITS = re.compile(r"[0-3]?\d[0-3]\d20\d\d|1\d\d(0[1-9]|1[0-2])[0-3]\d")  # 14032024, and IBM's 1240314


class Times(NamedTuple):
    seconds: Floats  # [row] since 1970 if `dated`; else since the log's second 0, or a midnight
    dated: bool = False
    stamped: bool = False  # the log starts at its first order, not at second 0
    timed: bool = True  # False: dates alone
    ahead_s: float = 0.0  # of the first order's clock, from `seconds`


class _Stamps(NamedTuple):
    """By row; NaN where the part is absent."""

    midnight_s: Floats
    clock_s: Floats
    ahead_s: Floats


def read_times(table: Table, demand: DemandSpec, notes: list[str]) -> Times:
    date_column = table.columns.get("date") if "time" in table.columns else None
    column = table.columns.get("time") or table.columns["date"]
    if _holds_numbers(column, demand, beside_dates=date_column is not None):
        return _from_numbers(column, date_column, table, demand, notes)
    midnight_s, clock_s, ahead_s = _stamps(column, demand, dated=date_column is None)
    _require_alike(column, midnight_s, "a date")
    _require_alike(column, clock_s, "a time of day")
    _refuse_unused_halves(column, clock_s, table)
    if np.isnan(midnight_s[0]):
        if date_column is None:
            _refuse_minutes_and_seconds(column, clock_s)
            return _one_day(clock_s - np.nan_to_num(ahead_s), table, notes)
        midnight_s = _midnights(date_column, table, demand)
    return _from_dates(column, _Stamps(midnight_s, clock_s, ahead_s), demand, notes)


def _one_day(clock_s: Floats, table: Table, notes: list[str]) -> Times:
    _refuse_unused_dates(table)
    notes.append("the times have no dates, and were read as one day")
    return Times(clock_s, stamped=True)


def _from_dates(column: Column, stamps: _Stamps, demand: DemandSpec, notes: list[str]) -> Times:
    midnight_s, clock_s, ahead_s = stamps
    if not np.nan_to_num(clock_s).any() and (len(clock_s) > 1 or np.isnan(clock_s[0])):
        return Times(midnight_s, dated=True, stamped=True, timed=False)
    wall_s, unzoned = midnight_s + clock_s, np.isnan(ahead_s)
    if demand.timezone is None:
        _require_alike(column, ahead_s, "a time zone", ". Set demand.timezone for the times that have none")
    elif unzoned.any():
        ahead_s[unzoned], doubtful = clock.local_offsets(wall_s[unzoned], demand.timezone)
        if doubtful:
            notes.append(
                f"the earlier offset was used for {counted(doubtful, 'row')} in an hour when the clocks changed"
            )
    seconds = wall_s - np.nan_to_num(ahead_s)
    return Times(seconds, dated=True, stamped=True, ahead_s=float((wall_s - seconds)[seconds.argmin()]))


def _holds_numbers(column: Column, demand: DemandSpec, beside_dates: bool) -> bool:
    """Digits alone can also be a date or a time written without marks, such as 20240314 or 083000."""
    if demand.time_unit:
        return True
    sample = column.texts[:101]
    if 2 * sum(map(is_number, sample)) < len(sample):
        return False
    padded = any(len(text) == 6 and text.startswith("0") for text in column.texts)
    forms = [dates.COMPACT, clock.COMPACT_STAMP, *[clock.SIX_DIGITS] * (beside_dates or padded)]
    return not any(10 * sum(bool(form.fullmatch(text)) for text in sample) > 9 * len(sample) for form in forms)


def _stamps(column: Column, demand: DemandSpec, dated: bool) -> _Stamps:
    first_code: dict[str, int] = {}  # by date as written
    day_codes, clock_s, ahead_s = array("i"), array("d"), array("d")

    def take(text: str) -> None:
        day, seconds, zone = clock.split_stamp(text, dated)
        day_codes.append(first_code.setdefault(day, len(day_codes)))
        clock_s.append(np.nan if seconds is None else seconds)
        ahead_s.append(clock.zone_offset(zone) if zone else np.nan)

    column.parse(take)
    # Beside a date column, databases give a time of day the date on which their calendar starts.
    first_code = {day: code for day, code in first_code.items() if day and (dated or not NO_DATE.fullmatch(day))}
    codes, midnight_s = list(first_code.values()), np.full(len(day_codes), np.nan)

    def blame(index: int, cause: str) -> InputError:
        if np.isnan(clock_s[codes[index]]):
            cause = cause.replace("is not a date", "is not a date, a time or a number of seconds")
        return column.error(codes[index], cause)

    days = dates.read_days(list(first_code), demand.date_order, lambda index: column.row_of(codes[index]), blame)
    midnight_s[codes] = np.array(days) * DAY_S
    return _Stamps(*(np.asarray(part)[column.codes] for part in (midnight_s[day_codes], clock_s, ahead_s)))


def _midnights(column: Column, table: Table, demand: DemandSpec) -> Floats:
    if all(is_number(text) and not dates.COMPACT.fullmatch(text) for text in column.texts):
        serials = _numbers(column, table, demand)
        if SERIAL_DAYS[0] <= serials.min() and serials.max() <= SERIAL_DAYS[1]:
            return np.asarray((np.floor(serials) - SERIAL_1970) * DAY_S)
    midnight_s = _stamps(column, demand, dated=True).midnight_s
    if np.isnan(midnight_s).any():
        code = int(column.codes[np.isnan(midnight_s).argmax()])
        raise column.error(code, f"{quoted(column.texts[code])} is not a date")
    return midnight_s


def _require_alike(column: Column, values: Floats, part: str, advice: str = "") -> None:
    absent = np.isnan(values)
    if absent.any() and not absent.all():
        lacks, has = int(absent.argmax()), int(absent.argmin())
        cause = f"{quoted(column.text(lacks))} lacks {part}, which {quoted(column.text(has))}"
        raise column.error(int(column.codes[lacks]), f"{cause} in row {column.row_numbers[has]} has{advice}")


def _refuse_unused_dates(table: Table) -> None:
    """Times of day without their dates would pile every day's orders onto one."""
    for header, text in table.unused.items():
        if _is_date(text):
            raise InputError(
                f"the times have no dates, and this column seems to hold them ({quoted(text)})."
                f" Add date = {quoted(header)} to demand.columns, or delete the column",
                f"column {quoted(header)}",
            )


def _refuse_unused_halves(column: Column, clock_s: Floats, table: Table) -> None:
    if clock_s.min() >= 3600 and clock_s.max() < 13 * 3600 and not column.texts[0].upper().endswith(("M", "M.")):
        for header, text in table.unused.items():
            if text.upper() == "PM" or (text.upper() == "AM" and clock_s.min() < 5 * 3600):
                cause = f"the times, such as {quoted(column.texts[0])}, seem to need its AM and PM"
                advice = "Join the two columns, or delete this one if it means something else"
                raise InputError(f"{cause}. {advice}", f"column {quoted(header)}")


def _refuse_minutes_and_seconds(column: Column, clock_s: Floats) -> None:
    if DAY_S < clock_s.max() < 60 * 3600 and column.text(last := int(clock_s.argmax())).count(":") == 1:
        cause = f"{quoted(column.text(last))} may be hours and minutes, or minutes and seconds"
        raise column.error(int(column.codes[last]), f"{cause}. Write all three, as 00:45:10")


def _is_date(text: str) -> bool:
    try:
        return bool(dates.readings(clock.split_stamp(text)[0]))
    except ValueError:
        return False


def _numbers(column: Column, table: Table, demand: DemandSpec) -> Floats:
    if demand.decimal:
        return read_numbers(column, demand.decimal)
    mark, doubtful = decimal_mark(column)
    if doubtful is not None and (table.separator, mark) not in ((",", "."), (";", ",")):
        fixed_decimals = mark == "." and table.separator != ";" and all("." in text for text in column.texts)
        if not fixed_decimals:
            cause = f'the "{mark}" in {quoted(column.texts[doubtful])} may mark decimals or thousands'
            raise column.error(doubtful, f'{cause}. Set demand.decimal to the decimal mark, "." or ","')
    return read_numbers(column, mark)


def _from_numbers(
    column: Column, date_column: Column | None, table: Table, demand: DemandSpec, notes: list[str]
) -> Times:
    column.parse(refuse_shortened)
    numbers = _numbers(column, table, demand)
    stated = demand.time_unit or (column.unit if column.unit in UNIT_S else None)
    unit = stated or _plain_unit(column, numbers, date_column is not None)
    if unit not in UNIT_S:
        clock_s = _clock_digits(numbers, unit)
        if np.isnan(clock_s).any():
            code = int(column.codes[np.isnan(clock_s).argmax()])
            raise column.error(code, f"{quoted(column.texts[code])} is not a time of day as {unit}")
        if date_column is None:
            return _one_day(clock_s, table, notes)
        stamps = _Stamps(_midnights(date_column, table, demand), clock_s, np.full(len(clock_s), np.nan))
        return _from_dates(column, stamps, demand, notes)
    seconds = numbers * UNIT_S[unit]
    if (wrong := (seconds < 0) | (seconds > LARGEST)).any():
        code = int(column.codes[wrong.argmax()])
        raise column.error(code, f"{quoted(column.texts[code])} is not a time from 0 to {LARGEST:g} seconds")
    if unit == "days":
        seconds = seconds.round(3)  # a day's fraction is never an exact second
        if SERIAL_DAYS[0] <= numbers.min() and numbers.max() <= SERIAL_DAYS[1]:
            return Times(seconds - SERIAL_1970 * DAY_S, dated=True, stamped=True, timed=bool((numbers % 1).any()))
    if UNIX_TIMES[0] <= seconds.min() and seconds.max() <= UNIX_TIMES[1]:
        return Times(seconds, dated=True, stamped=True)
    if date_column is None:
        return Times(seconds)
    midnight_s = _midnights(date_column, table, demand)
    if demand.time_unit and seconds.max() <= DAY_S:
        return Times(midnight_s + seconds, dated=True, stamped=True)
    if (np.diff(seconds[np.lexsort((seconds, midnight_s))]) < 0).any():
        cause = f"the numbers, such as {quoted(column.texts[0])}, start again with each date"
        raise column.error(0, f"{cause}. Write them as 08:30:00, or set demand.time_unit if they count from midnight")
    return Times(seconds)


def _clock_digits(numbers: Floats, form: str) -> Floats:
    """Seconds since midnight from 83000 (hhmmss), or from 830 or 8.30 (hhmm). NaN for what no clock shows."""
    digits = numbers
    if form == "hhmm":
        digits = (numbers * (10_000 if (numbers % 1).any() else 100)).round(6)
    hours, minutes, seconds = digits // 10_000, digits // 100 % 100, digits % 100
    shown = (digits >= 0) & (digits <= 240_000) & (minutes < 60) & (seconds < (60 if form == "hhmmss" else 1))
    return np.where(shown, hours * 3600 + minutes * 60 + seconds, np.nan)


def _like_a_clock(numbers: Floats, form: str, beside_dates: bool) -> bool:
    """Counts of seconds do not keep skipping from 59 to 100."""
    clock_s = _clock_digits(numbers, form)
    if np.isnan(clock_s).any() or clock_s.max() < 3600:
        return False
    if beside_dates and (clock_s.min() >= 3600 or numbers.max() > DAY_S):
        return True
    return len(np.unique(clock_s // 60 % 60)) >= CLOCK_MINUTES and len(np.unique(clock_s // 3600)) > 1


def _plain_unit(column: Column, numbers: Floats, beside_dates: bool) -> str:
    """Seconds, unless the numbers look too much like something else."""
    least, most = numbers.min(), numbers.max()
    serial = SERIAL_DAYS[0] <= least and most <= min(SERIAL_DAYS[1], least + LONGEST_SERIAL_SPAN)
    if serial or (beside_dates and 0 < most < 1):
        like, unit = "a spreadsheet's count of days", "days"
    elif least >= UNIX_TIMES[0] * 100:
        like, unit = "milliseconds since 1970", "ms"
    elif beside_dates and least > 0 and most < 24 and not _like_a_clock(numbers, "hhmm", beside_dates):
        like, unit = "a time of day", "h"
    elif _like_a_clock(numbers, unit := "hhmm" if most < 2400 else "hhmmss", beside_dates):
        like = "a time of day"
    elif all(map(DATE_DIGITS.fullmatch, column.texts)):
        cause = f"{quoted(column.texts[0])} may be a date. Write those as 2024-03-14"
        raise column.error(0, f'{cause}, or set demand.time_unit to "s" for seconds')
    else:
        return "s"
    code = int(column.codes[(numbers > 0).argmax()])
    cause = f'{quoted(column.texts[code])} may be {like}. Set demand.time_unit to "{unit}" if so, or to "s" for seconds'
    raise column.error(code, cause)
