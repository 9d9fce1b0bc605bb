"""The figures that reports show: their names, which way is better, and how they are written."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Figure(NamedTuple):
    label: str
    decimals: int
    unit: str = ""
    more_is_better: bool = False

    @property
    def title(self) -> str:
        return self.label if self.label[1].isdigit() else self.label[0].upper() + self.label[1:]

    @property
    def scale(self) -> int:
        return 100 if self.unit == "%" else 1


FIGURES = {
    "success_rate": Figure("success rate", 1, "%", more_is_better=True),
    "wh_per_delivery": Figure("Wh per delivery", 2),
    "violations_per_1000": Figure("violations per 1,000", 2),
    "zone_vetoes_per_1000": Figure("zone vetoes per 1,000", 1),
    "takeover_share": Figure("takeover share", 1, "%"),
    "busy_share": Figure("busy share", 1, "%"),
    "worst_delay_s": Figure("worst delay", 0, " s"),
    "p95_delay_s": Figure("p95 delay", 0, " s"),
    "deliveries_per_hour": Figure("deliveries an hour", 0, more_is_better=True),
    "vetoes_per_1000": Figure("all vetoes per 1,000", 0),
}
ROUNDING: dict[str, Callable[[float], int]] = {"low": math.floor, "high": math.ceil, "nearest": round}
CAUTIOUS = {"success_rate": "low", "worst_delay_s": "high"}  # 99.96% is not 100%


def shown(name: str, value: float | None, side: str | None = None) -> str:
    """A bound is rounded outward, so that one which misses its limit never reads as equal to it."""
    if value is None:
        return "n/a"
    figure = FIGURES[name]
    rounding, steps = ROUNDING[side or CAUTIOUS.get(name, "nearest")], 10**figure.decimals
    return f"{rounding(round(value * figure.scale * steps, 6)) / steps:,.{figure.decimals}f}{figure.unit}"


def unfavourable_side(name: str) -> str:
    return "low" if FIGURES[name].more_is_better else "high"


def shown_bound(name: str, value: float | None) -> str:
    return shown(name, value, unfavourable_side(name))


def shown_limit(name: str, limit: float) -> str:
    """As the user set it, unrounded."""
    return f"{limit * FIGURES[name].scale:,.10g}{FIGURES[name].unit}"


def shown_change(name: str, change: float, *, unit: bool = True) -> str:
    figure = FIGURES[name]
    change, decimals = change * figure.scale, figure.decimals
    if 0 < abs(change) < 10**-decimals:
        decimals = min(decimals + 2, -math.floor(math.log10(abs(change))))
    text = f"{change:+,.{decimals}f}".replace("-", "−") if round(change, decimals) else "0"
    return text + (figure.unit.replace("%", " points") if unit and text != "0" else "")


def shown_interval(name: str, low: float | None, high: float | None) -> str:
    if low is None or high is None:
        return "no interval"
    return f"{shown_change(name, low, unit=False)} to {shown_change(name, high)}"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(words: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def duration(seconds: float) -> str:
    """In the largest unit that reads well: "90 s", "15 min", "24 h" or "15.2 days"."""
    for unit, size_s, least in (("days", 86_400, 2), ("h", 3600, 1), ("min", 60, 2)):
        if seconds >= least * size_s:
            return f"{round(seconds / size_s, 1):,g} {unit}"
    return f"{seconds:g} s"
