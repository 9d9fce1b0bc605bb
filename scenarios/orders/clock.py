"""Times of day and their time zones."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from scenarios.errors import quoted
from scenarios.orders.dates import COMPACT
from warehouse.arrays import Floats

DAY_S = 86_400
ZONE_NAMES = {  # by hours ahead of UTC
    -8: "PST", -7: "MST PDT", -6: "CST MDT", -5: "EST CDT", -4: "EDT", 0: "Z UTC GMT WET", 1: "WEST BST CET MEZ",
    2: "CEST MESZ EET", 3: "EEST MSK", 8: "SGT HKT", 9: "JST KST", 10: "AEST", 11: "AEDT",
}  # fmt: skip
ZONE_HOURS = {name: hours for hours, names in ZONE_NAMES.items() for name in names.split()}
_TAIL = r"(?:[.,](\d+))?)? ?(?:([AaPp])\.? ?[Mm]\.?(?![A-Za-z]))? ?(?:Uhr|h)?(.*)"
_TIMES = (
    re.compile(r"(.*?)(?<![\d:+])(\d{1,4}):(\d\d)(?::(\d\d)" + _TAIL),
    re.compile(r"(.+\d\.?[ ,T-]+|(?=\d\d?\.\d\d\.\d\d$)|(?=\d\d?h))(\d\d?)[.h](\d\d)(?:\.(\d\d)" + _TAIL),
)
COMPACT_STAMP = re.compile(rf"({COMPACT.pattern})[T _]?([01]\d|2[0-3])([0-5]\d)(?:([0-5]\d){_TAIL}")
SIX_DIGITS = re.compile(r"([01]\d|2[0-3])([0-5]\d)([0-5]\d)")
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([-+−])(0?\d|1[0-4])(?::?([0-5]\d))?(?: ?[\[(]?[A-Za-z_/ ]+[\])]?)?")


def split_stamp(text: str, dated: bool = True) -> tuple[str, float | None, str]:
    """The date as written, the seconds since its midnight, and the zone as written. Any may be absent."""
    if len(text) > 100:
        return text, None, ""
    if found := _TIMES[0].fullmatch(text):
        parts = found.groups()
    elif found := COMPACT_STAMP.fullmatch(text):
        parts = found.groups()[:1] + found.groups()[4:]
    elif (found := _TIMES[1].fullmatch(text)) and (found[1] or not dated or "h" in text):
        parts = found.groups()
    elif found := SIX_DIGITS.fullmatch(text):
        parts = ("", *found.groups(), None, None, "")
    else:
        return text, None, ""
    day, hours, minutes, seconds, fraction, half, zone = parts
    hour, minute, second = int(hours), int(minutes), float(f"{seconds or 0}.{fraction or 0}")
    if minute > 59 or second >= 61 or (half and hour > 12) or (day and (hour, minute, second) > (24, 0, 0)):
        raise ValueError(f"{quoted(text)} is not a time of day")
    if half:
        hour = hour % 12 + 12 * (half in "Pp")
    return day.rstrip(" ,T_-"), hour * 3600 + minute * 60 + second, zone.strip()


@lru_cache(maxsize=256)
def zone_offset(zone: str) -> float:
    """Seconds ahead of UTC."""
    if zone.upper() in ZONE_HOURS:
        return ZONE_HOURS[zone.upper()] * 3600
    if found := _OFFSET.fullmatch(zone):
        return (int(found[2]) * 3600 + int(found[3] or 0) * 60) * (1 if found[1] == "+" else -1)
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
