"""When each row of a log was ordered, from its time column, its date column or both."""

import re
from array import array
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from scenarios.orders import clock, dates
from scenarios.orders.clock import DAY_S, HOUR_S
from scenarios.schema import LARGEST, DemandSpec
from scenarios.tables.columns import Column, ColumnsRead
from scenarios.tables.numbers import decimal_mark, is_number, read_numbers, refuse_shortened
from warehouse.arrays import Floats
from warehouse.errors import InputError, counted, quoted

UNIT_S = {"ms": 0.001, "s": 1, "min": 60, "h": HOUR_S, "days": DAY_S}
UNIX_TIMES = 1e9, 7e9  # 2001 to 2191
SERIAL_DAYS = 36_526, 55_000  # a spreadsheet's numbers for 2000 to 2050
SERIAL_1970 = 25_569
LONGEST_SERIAL_SPAN = 1_100  # days; as seconds, a log this short that starts ten hours in is unlikely
CLOCK_MINUTES = 12  # different minutes, all below 60, that are too many for chance
SAMPLE = 101  # distinct texts, which decide what kind of time a column holds
NO_DATE = re.compile(r"1899\D12\D3[01]|3[01]\D12\D1899|12\D3[01]\D1899|19[07]0\D0?1\D0?1|0?1\D0?1\D19[07]0")
DATE_DIGITS = re.compile(r"[0-3]?\d[0-3]\d20\d\d|1\d\d(0[1-9]|1[0-2])[0-3]\d")  # 14032024, and IBM's 1240314


class Times(NamedTuple):
    """When each row was ordered, and what the log tells about its clock."""

    seconds: Floats  # [row] since 1970 if `dated`; else since the log's second 0, or a midnight
    dated: bool = False
    stamped: bool = False  # the log starts at its first order, not at second 0
    timed: bool = True  # False: dates alone
    ahead_s: float = 0.0  # of the first order's clock, from `seconds`


def read_times(table: ColumnsRead, demand: DemandSpec) -> Times:
    """Read texts as dates and times of day, and numbers as counts of a unit or as a clock's digits."""
    date_column = table.columns.get("date") if "time" in table.columns else None
    column = table.columns.get("time") or table.columns["date"]
    if demand.time_unit or _holds_numbers(column, beside_dates=date_column is not None):
        column.parse(refuse_shortened)
        numbers = _numbers(column, table, demand)
        stated_unit = column.unit if column.unit in UNIT_S else None
        unit = demand.time_unit or stated_unit or _plain_unit(column, numbers, date_column is not None)
        if unit in UNIT_S:
            return _from_counts(column, numbers, unit, date_column, table, demand)
        clock_s = _clock_digits(numbers, unit)
        column.refuse(np.isnan(clock_s), f"is not a time of day as {unit}")
        midnight_s, ahead_s = np.full((2, len(clock_s)), np.nan)
    else:
        midnight_s, clock_s, ahead_s = _stamps(column, demand, dated=date_column is None)
        _require_alike(column, midnight_s, "a date")
        _require_alike(column, clock_s, "a time of day")
        _refuse_unused_halves(column, clock_s, table)
    if np.isnan(midnight_s[0]):
        if date_column is None:
            _refuse_minutes_and_seconds(column, clock_s)
            _refuse_unused_dates(table)
            table.notes.append("the times have no dates, and were read as one day")
            return Times(clock_s - np.nan_to_num(ahead_s), stamped=True)
        midnight_s = _midnights(date_column, table, demand)
    if np.isnan(clock_s[0]) or (len(clock_s) > 1 and not clock_s.any()):  # all at midnight: a workbook's dates
        return Times(midnight_s, dated=True, stamped=True, timed=False)
    return _in_utc(column, midnight_s + clock_s, ahead_s, demand.timezone, table.notes)


def _in_utc(column: Column, wall_s: Floats, ahead_s: Floats, timezone: str | None, notes: list[str]) -> Times:
    """`ahead_s` is NaN for the rows that state no zone."""
    unzoned = np.isnan(ahead_s)
    if timezone is None:
        _require_alike(column, ahead_s, "a time zone", ". Set demand.timezone for the times that have none")
    elif unzoned.any():
        ahead_s[unzoned], unsure = clock.local_offsets(wall_s[unzoned], timezone)
        if unsure:
            notes.append(f"the earlier offset was used for {counted(unsure, 'row')} in an hour when the clocks changed")
    seconds = wall_s - np.nan_to_num(ahead_s)
    return Times(seconds, dated=True, stamped=True, ahead_s=float((wall_s - seconds)[seconds.argmin()]))


def _holds_numbers(column: Column, beside_dates: bool) -> bool:
    """Digits alone can also be a date or a time written without marks, such as 20240314 or 083000."""
    sample = column.texts[:SAMPLE]
    if sum(map(is_number, sample)) < len(sample) / 2:
        return False
    forms = [dates.COMPACT_DATE, clock.COMPACT_STAMP]
    if beside_dates or any(len(text) == 6 and text.startswith("0") for text in column.texts):
        forms.append(clock.SIX_DIGITS)
    most_in_one_form = max(len(list(filter(form.fullmatch, sample))) for form in forms)
    return most_in_one_form / len(sample) <= 0.9


def _stamps(column: Column, demand: DemandSpec, dated: bool) -> tuple[Floats, Floats, Floats]:
    """[row] the seconds from 1970 to midnight, since midnight, and ahead of UTC. NaN where a part is absent."""
    days: dict[str, int] = {}  # a code for each date as written
    parts = array("d")  # far smaller than a million tuples

    def take(text: str) -> None:
        day, clock_s, ahead_s = clock.split_stamp(text, dated)
        # Beside a date column, databases give a time of day the date on which their calendar starts.
        has_date = day and (dated or not NO_DATE.fullmatch(day))
        parts.fromlist([days.setdefault(day, len(days)) if has_date else -1, clock_s, ahead_s])

    column.parse(take)
    day_codes, clock_s, ahead_s = np.reshape(parts, (-1, 3))[column.codes].T
    day_column = replace(column, texts=list(days), codes=day_codes.astype(np.int32))
    options = []
    for text, code in days.items():
        options.append(dates.readings(text))
        if not options[-1]:
            has_time = not np.isnan(clock_s[np.argmax(day_codes == code)])
            expected = "a date" if has_time else "a date, a time or a number of seconds"
            raise day_column.error(code, f"{quoted(text)} is not {expected}")
    settled = dates.settle_dates(day_column, options, demand.date_order) if days else []
    midnight_s = [(day - dates.EPOCH).total_seconds() for day in settled] + [np.nan]  # code -1 is the last
    return np.array(midnight_s)[day_column.codes], clock_s, ahead_s


def _midnights(column: Column, table: ColumnsRead, demand: DemandSpec) -> Floats:
    """[row] the seconds from 1970 to the start of the day that a date column names."""
    if all(is_number(text) and not dates.COMPACT_DATE.fullmatch(text) for text in column.texts):
        serials = _numbers(column, table, demand)
        if _all_within(serials, SERIAL_DAYS):
            return np.asarray((np.floor(serials) - SERIAL_1970) * DAY_S)
    midnight_s, _, _ = _stamps(column, demand, dated=True)
    column.refuse(np.isnan(midnight_s), "is not a date")
    return midnight_s


def _all_within(numbers: Floats, bounds: tuple[float, float]) -> bool:
    return bool(bounds[0] <= numbers.min() and numbers.max() <= bounds[1])


def _require_alike(column: Column, values: Floats, part: str, advice: str = "") -> None:
    absent = np.isnan(values)
    if not absent.all():
        has = int(absent.argmin())
        example = f"{quoted(column.text(has))} in row {column.row_numbers[has]}"
        column.refuse(absent, f"lacks {part}, which {example} has{advice}")


def _refuse_unused_dates(table: ColumnsRead) -> None:
    """Times of day without their dates would pile every day's orders onto one."""
    for header, text in table.unused.items():
        if _is_date(text):
            cause = f"the times have no dates, and this column seems to hold them ({quoted(text)})"
            advice = f"Add date = {quoted(header)} to demand.columns, or delete the column"
            raise InputError(f"{cause}. {advice}", f"column {quoted(header)}")


def _is_date(text: str) -> bool:
    try:
        return bool(dates.readings(clock.split_stamp(text)[0]))
    except ValueError:
        return False


def _refuse_unused_halves(column: Column, clock_s: Floats, table: ColumnsRead) -> None:
    """Times from 1:00 to 12:59 may have their AM and PM in another column."""
    first_h, last_h = clock_s.min() / HOUR_S, clock_s.max() / HOUR_S
    if first_h >= 1 and last_h < 13 and not column.texts[0].upper().endswith(("M", "M.")):
        for header, text in table.unused.items():
            if text.upper() == "PM" or (text.upper() == "AM" and first_h < 5):
                cause = f"the times, such as {quoted(column.texts[0])}, seem to need its AM and PM"
                advice = "Join the two columns, or delete this one if it means something else"
                raise InputError(f"{cause}. {advice}", f"column {quoted(header)}")


def _refuse_minutes_and_seconds(column: Column, clock_s: Floats) -> None:
    if DAY_S < clock_s.max() < 60 * HOUR_S and column.text(int(clock_s.argmax())).count(":") == 1:
        complaint = "may be hours and minutes, or minutes and seconds. Write all three, as 00:45:10"
        column.refuse(clock_s == clock_s.max(), complaint)


def _numbers(column: Column, table: ColumnsRead, demand: DemandSpec) -> Floats:
    if demand.decimal:
        return read_numbers(column, demand.decimal)
    mark, doubtful = decimal_mark(column)
    if doubtful is not None and (table.separator, mark) not in ((",", "."), (";", ",")):
        fixed_decimals = mark == "." and table.separator != ";" and all("." in text for text in column.texts)
        if not fixed_decimals:
            cause = f'the "{mark}" in {quoted(column.texts[doubtful])} may mark decimals or thousands'
            raise column.error(doubtful, f'{cause}. Set demand.decimal to the decimal mark, "." or ","')
    return read_numbers(column, mark)


def _from_counts(
    column: Column, numbers: Floats, unit: str, date_column: Column | None, table: ColumnsRead, demand: DemandSpec
) -> Times:
    """Numbers that count from a spreadsheet's day 0, from 1970, from each row's midnight or from the log's start."""
    seconds = numbers * UNIT_S[unit]
    column.refuse((seconds < 0) | (seconds > LARGEST), f"is not a time from 0 to {LARGEST:g} seconds")
    if unit == "days":
        seconds = seconds.round(3)  # a day's fraction is never an exact second
        if _all_within(numbers, SERIAL_DAYS):
            return Times(seconds - SERIAL_1970 * DAY_S, dated=True, stamped=True, timed=bool((numbers % 1).any()))
    if _all_within(seconds, UNIX_TIMES):
        return Times(seconds, dated=True, stamped=True)
    if date_column is not None:
        midnight_s = _midnights(date_column, table, demand)
        if demand.time_unit and seconds.max() <= DAY_S:
            return Times(midnight_s + seconds, dated=True, stamped=True)
        if (np.diff(seconds[np.lexsort((seconds, midnight_s))]) < 0).any():
            cause = f"the numbers, such as {quoted(column.texts[0])}, start again with each date"
            advice = "Write them as 08:30:00, or set demand.time_unit if they count from midnight"
            raise column.error(0, f"{cause}. {advice}")
    return Times(seconds)


def _clock_digits(numbers: Floats, form: str) -> Floats:
    """Seconds since midnight from 83000 (hhmmss), or from 830 or 8.30 (hhmm). NaN for what no clock shows."""
    hhmmss = numbers
    if form == "hhmm":
        hhmmss = (numbers * (10_000 if (numbers % 1).any() else 100)).round(6)
    hours, mmss = np.divmod(hhmmss, 10_000)
    minutes, seconds = np.divmod(mmss, 100)
    shown = (hhmmss >= 0) & (hhmmss <= 24_00_00) & (minutes < 60) & (seconds < (60 if form == "hhmmss" else 1))
    return np.where(shown, hours * HOUR_S + minutes * 60 + seconds, np.nan)


def _like_a_clock(numbers: Floats, form: str, beside_dates: bool) -> bool:
    """Counts of seconds do not keep skipping from 59 to 100."""
    clock_s = _clock_digits(numbers, form)
    if np.isnan(clock_s).any() or clock_s.max() < HOUR_S:
        return False
    if beside_dates and (clock_s.min() >= HOUR_S or numbers.max() > DAY_S):
        return True
    return len(np.unique(clock_s // 60 % 60)) >= CLOCK_MINUTES and len(np.unique(clock_s // HOUR_S)) > 1


def _plain_unit(column: Column, numbers: Floats, beside_dates: bool) -> str:
    """Seconds, unless the numbers look too much like something else."""
    least, most = numbers.min(), numbers.max()
    clock_form = "hhmm" if most < 24_00 else "hhmmss"
    is_serial = _all_within(numbers, SERIAL_DAYS) and most <= least + LONGEST_SERIAL_SPAN
    if is_serial or (beside_dates and 0 < most < 1):
        like, unit = "a spreadsheet's count of days", "days"
    elif least >= UNIX_TIMES[0] * 100:
        like, unit = "milliseconds since 1970", "ms"
    elif _like_a_clock(numbers, clock_form, beside_dates):
        like, unit = "a time of day", clock_form
    elif beside_dates and least > 0 and most < 24:
        like, unit = "a time of day", "h"
    elif all(map(DATE_DIGITS.fullmatch, column.texts)):
        cause = f"{quoted(column.texts[0])} may be a date. Write those as 2024-03-14"
        raise column.error(0, f'{cause}, or set demand.time_unit to "s" for seconds')
    else:
        return "s"
    code = int(column.codes[(numbers > 0).argmax()])
    cause = f'{quoted(column.texts[code])} may be {like}. Set demand.time_unit to "{unit}" if so, or to "s" for seconds'
    raise column.error(code, cause)
