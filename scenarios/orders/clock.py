"""Times of day and their time zones.

General parsers such as dateutil are too slow for a million rows, fill in missing parts, and read GMT+1 as an hour
behind. So a text is only split here. A log has few distinct dates, clock times and zones, and each is understood once.
"""

import re
from datetime import timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from scenarios.orders.dates import COMPACT_DATE, EPOCH
from warehouse.arrays import Floats
from warehouse.errors import quoted

HOUR_S = 3600
DAY_S = 86_400
QUARTER_HOUR_S = 900  # clocks change only at whole quarters
LONGEST_STAMP = 100  # characters
ZONE_NAMES = {  # by hours ahead of UTC
    -8: "PST", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT", -4: "EDT", 0: "Z UTC GMT WET", 1: "WEST BST CET MEZ",
    2: "CEST MESZ EET", 3: "EEST MSK", 8: "SGT HKT", 9: "JST KST", 10: "AEST", 11: "AEDT",
}  # fmt: skip
ZONE_HOURS = {name: hours for hours, names in ZONE_NAMES.items() for name in names.split()}
OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+−])(0?\d|1[0-4])(?::?([0-5]\d))?(?: ?[\[(]?[A-Za-z_/ ]+[\])]?)?")

AFTERNOON = ("P", "p", "下午", "午後", "오후")
ASIAN_HALF = "上午|午前|오전|下午|午後|오후"
CLOCK = re.compile(
    rf"(?P<half_before>{ASIAN_HALF})? ?(?P<hour>\d{{1,4}}(?=[:.h])|\d\d(?!\d*:))(?P<mark>[:.h]?)(?P<minute>\d\d)"
    r"(?:(?P=mark)(?P<second>\d\d)(?:[.,:](?P<fraction>\d+))?)?"
    r" ?(?:(?P<half>[AaPp])\.? ?[Mm]\.?(?![A-Za-z]))? ?(?:Uhr|h)?(?P<zone>.*)"
)
PLAIN_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?"
COMPACT_STAMP = re.compile(rf"(?P<day>{COMPACT_DATE.pattern})[T _]?(?P<time>([01]\d|2[0-3])([0-5]\d){{1,2}}(\D.*)?)")
SIX_DIGITS = re.compile(r"(?P<day>)(?P<time>([01]\d|2[0-3])([0-5]\d){2})")
DOTTED_TIME = re.compile(r"(?P<day>)(?P<time>\d\d?\.\d\d\.\d\d)")
SPELLINGS = [  # the first that fits is used
    re.compile(r"(?P<day>[-./0-9]+)[ T](?P<time>[0-9]+:.*)"),  # 2024-03-14 13:00:05
    re.compile(rf"(?P<day>.*?)(?P<time>({ASIAN_HALF}) ?{PLAIN_TIME})"),  # 2024/03/14 下午 1:00:05
    re.compile(rf"(?P<day>\D+ \d\d?) (?P<time>{PLAIN_TIME}( \S+)?)(?P<year> \d{{4}})"),  # Thu Mar 14 13:00:05 2024
    re.compile(rf"(?P<time>{PLAIN_TIME}),? (?P<day>\d+(?P<mark>[-./ ])\w+(?P=mark)\d+)"),  # 13:00:05 14/03/2024
    re.compile(rf"(?P<day>\d\d?/?[A-Za-z]{{3}}/?\d+):(?P<time>{PLAIN_TIME}.*)"),  # 14MAR2024:13:00:05
    COMPACT_STAMP,  # 20240314T130005
    re.compile(r"(?P<day>[^:]*[^:+0-9]|)(?P<time>[0-9]*:.*)"),  # 14 March 2024 at 13:00, or 13:00 alone
    re.compile(r"(?P<day>.+\d\.?[ ,T-]+(kl[.o]? )?|(?=\d\d?h))(?P<time>\d\d?[.h]\d\d.*)"),  # 14.3.2024 klo 13.00
    SIX_DIGITS,  # 130005
]


def split_stamp(text: str, dated: bool = True) -> tuple[str, float, float]:
    """The date as written, the seconds since its midnight, and the seconds ahead of UTC; "" or NaN where absent."""
    if len(text) > LONGEST_STAMP:
        return text, np.nan, np.nan
    for spelling in SPELLINGS if dated else [*SPELLINGS, DOTTED_TIME]:  # 13.00.05 is a time only beside a date column
        if found := spelling.fullmatch(text):
            day = found["day"] + found["year"] if found.lastgroup == "year" else found["day"]
            clock = _time_of_day(found["time"])
            if clock is None or (day and clock[0] > DAY_S):  # without a date, it may be a duration
                raise ValueError(f"{quoted(text)} is not a time of day")
            return day.rstrip(" ,T_-"), clock[0], _zone_offset(clock[1])
    return text, np.nan, np.nan


@lru_cache(maxsize=2 * DAY_S)
def _time_of_day(text: str) -> tuple[float, str] | None:
    """The seconds since midnight and the zone as written, or None for what no clock shows."""
    found = CLOCK.fullmatch(text)
    if not found:
        return None
    hour, minute = int(found["hour"]), int(found["minute"])
    second = float(f"{found['second'] or 0}.{found['fraction'] or 0}")
    half = found["half"] or found["half_before"]
    if minute > 59 or second >= 61 or (half and hour > 12):  # second 60 is a leap second
        return None
    if half:
        hour = hour % 12 + (12 if half in AFTERNOON else 0)
    return hour * HOUR_S + minute * 60 + second, found["zone"].strip()


@lru_cache(maxsize=256)
def _zone_offset(zone: str) -> float:
    if not zone:
        return np.nan
    if zone.upper() in ZONE_HOURS:
        return ZONE_HOURS[zone.upper()] * HOUR_S
    if found := OFFSET.fullmatch(zone):
        sign, hours, minutes = found.groups("0")
        return (int(hours) * HOUR_S + int(minutes) * 60) * (1 if sign == "+" else -1)
    if not zone[0].isalpha():
        raise ValueError(f"the time is followed by {quoted(zone)}. Write it as 2024-03-14 08:30:00")
    raise ValueError(f"{quoted(zone)} is not a known time zone. Write it as an offset, such as +05:30")


def local_offsets(wall_s: Floats, zone_name: str) -> tuple[Floats, int]:
    """Each wall-clock time's seconds ahead of UTC, and how many fall in an hour that the clocks repeat or skip."""
    quarters, quarter_of_row = np.unique(wall_s // QUARTER_HOUR_S, return_inverse=True)
    epoch = EPOCH.replace(tzinfo=ZoneInfo(zone_name))
    moments = [epoch + timedelta(seconds=quarter * QUARTER_HOUR_S) for quarter in quarters.tolist()]
    earlier = np.array([moment.utcoffset() for moment in moments], "timedelta64[s]")[quarter_of_row]
    later = np.array([moment.replace(fold=1).utcoffset() for moment in moments], "timedelta64[s]")[quarter_of_row]
    return earlier.astype(float), int((earlier != later).sum())
