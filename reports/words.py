"""Counts, lists and durations in words."""

from collections.abc import Sequence

HOUR_S = 3600
DAY_S = 86_400


def counted(count: int, one: str, many: str = "") -> str:
    """As "1 shift" or "2,000 shifts"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(words: Sequence[str], last: str = "and") -> str:
    """As "a, b and c"."""
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def duration(seconds: float) -> str:
    """In the largest unit that reads well: "90 s", "15 min", "24 h" or "15.2 days"."""
    for unit, size_s, least in (("days", DAY_S, 2), ("h", HOUR_S, 1), ("min", 60, 2)):
        if seconds >= least * size_s:
            return f"{round(seconds / size_s, 1):,g} {unit}"
    return f"{seconds:.3g} s"
