"""Times of day and their time zones."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from scenarios.orders.dates import COMPACT
from warehouse.arrays import Floats
from warehouse.errors import quoted

DAY_S = 86_400
ZONE_NAMES = {  # by hours ahead of UTC
    -8: "PST", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT", -4: "EDT", 0: "Z UTC GMT WET", 1: "WEST BST CET MEZ",
    2: "CEST MESZ EET", 3: "EEST MSK", 8: "SGT HKT", 9: "JST KST", 10: "AEST", 11: "AEDT",
}  # fmt: skip
ZONE_HOURS = {name: hours for hours, names in ZONE_NAMES.items() for name in names.split()}
_TAIL = r"(?:[.,:](\d+))?)? ?(?:([AaPp])\.? ?[Mm]\.?(?![A-Za-z]))? ?(?:Uhr|h)?(.*)"
_CLOCK = re.compile(r"(\d{1,4})([:.h])(\d\d)(?:\2(\d\d)" + _TAIL)
_WITHOUT_COLONS = re.compile(r"(.+\d\.?[ ,T-]+(?:kl[.o]? )?|(?=\d\d?h))(\d\d?[.h]\d\d.*)")
_DOTTED = re.compile(r"\d\d?\.\d\d\.\d\d")
COMPACT_STAMP = re.compile(rf"({COMPACT.pattern})[T _]?([01]\d|2[0-3])([0-5]\d)([0-5]\d)?(\D.*)?")
SIX_DIGITS = re.compile(r"([01]\d|2[0-3])([0-5]\d)([0-5]\d)")
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+−])(0?\d|1[0-4])(?::?([0-5]\d))?(?: ?[\[(]?[A-Za-z_/ ]+[\])]?)?")
_USUAL = re.compile(r"[-./0-9]+[ T][0-9]+:")
_HALVES = {"上午": "AM", "午前": "AM", "오전": "AM", "下午": "PM", "午後": "PM", "오후": "PM"}
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?"
_REORDERED: list[tuple[re.Pattern[str], Callable[[re.Match[str]], str]]] = [  # to date, time, zone
    (re.compile(rf"(.*?)({'|'.join(_HALVES)}) ?({_TIME})"), lambda m: f"{m[1]} {m[3]} {_HALVES[m[2]]}"),
    (re.compile(rf"(\D+ \d\d?) ({_TIME}(?: \S+)?) (\d{{4}})"), lambda m: f"{m[1]} {m[3]} {m[2]}"),  # C and Java
    (re.compile(rf"({_TIME}),? (\d+([-./ ])\w+\3\d+)"), lambda m: f"{m[2]} {m[1]}"),
    (re.compile(rf"(\d\d?/?[A-Za-z]{{3}}/?\d+):({_TIME}.*)"), lambda m: f"{m[1]} {m[2]}"),  # SAS and web servers
]


def split_stamp(text: str, dated: bool = True) -> tuple[str, float | None, str]:
    """The date as written, the seconds since its midnight, and the zone as written. Any may be absent."""
    if len(text) > 100:
        return text, None, ""
    text = _in_usual_order(text)
    before, colon, _ = text.partition(":")
    day = before.rstrip("0123456789")
    if colon and not day.endswith("+"):
        time = text[len(day) :]
    elif found := COMPACT_STAMP.fullmatch(text):
        day, time = found[1], f"{found[5]}:{found[6]}:{found[7] or '00'}{found[8] or ''}"
    elif found := _WITHOUT_COLONS.fullmatch(text):
        day, time = found.groups()
    elif found := SIX_DIGITS.fullmatch(text):
        day, time = "", ":".join(found.groups())
    elif not dated and _DOTTED.fullmatch(text):
        day, time = "", text
    else:
        return text, None, ""
    seconds, zone = _time_of_day(time)
    if seconds is None or (day and seconds > DAY_S):  # without a date, it may be a duration
        raise ValueError(f"{quoted(text)} is not a time of day")
    return day.rstrip(" ,T_-"), seconds, zone


def _in_usual_order(text: str) -> str:
    if not _USUAL.match(text):
        for pattern, rewrite in _REORDERED:
            if found := pattern.fullmatch(text):
                return rewrite(found)
    return text


@lru_cache(maxsize=2 * DAY_S)
def _time_of_day(text: str) -> tuple[float | None, str]:
    if not (found := _CLOCK.fullmatch(text)):
        return None, ""
    hours, _, minutes, seconds, fraction, half, zone = found.groups()
    hour, minute, second = int(hours), int(minutes), float(f"{seconds or 0}.{fraction or 0}")
    if minute > 59 or second >= 61 or (half and hour > 12):
        return None, ""
    if half:
        hour = hour % 12 + 12 * (half in "Pp")
    return hour * 3600 + minute * 60 + second, zone.strip()


@lru_cache(maxsize=256)
def zone_offset(zone: str) -> float:
    """Seconds ahead of UTC."""
    if zone.upper() in ZONE_HOURS:
        return ZONE_HOURS[zone.upper()] * 3600
    if found := _OFFSET.fullmatch(zone):
        return (int(found[2]) * 3600 + int(found[3] or 0) * 60) * (1 if found[1] == "+" else -1)
    if not zone[0].isalpha():
        raise ValueError(f"the time is followed by {quoted(zone)}. Write it as 2024-03-14 08:30:00")
    raise ValueError(f"{quoted(zone)} is not a known time zone. Write it as an offset, such as +05:30")


def local_offsets(wall_s: Floats, zone_name: str) -> tuple[Floats, int]:
    """Each wall-clock time's seconds ahead of UTC, and how many fall in an hour that the clocks repeat or skip."""
    zone = ZoneInfo(zone_name)

    def offset(quarter: float, fold: int) -> float:
        ahead = datetime.fromtimestamp(quarter * 900, UTC).replace(tzinfo=zone, fold=fold).utcoffset()
        return ahead.total_seconds() if ahead else 0.0

    quarters, which = np.unique(wall_s // 900, return_inverse=True)
    before, after = (np.array([offset(quarter, fold) for quarter in quarters.tolist()])[which] for fold in (0, 1))
    return before, int((before != after).sum())
