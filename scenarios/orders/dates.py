"""Calendar dates in ISO and local spellings. The order of day and month is settled for a whole column at once."""

import math
import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import cache

from scenarios.names import name_key
from warehouse.errors import InputError, quoted

LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi", "pl", "cs", "tr", "ru", "uk")
FILLERS = {
    "st", "nd", "rd", "th", "of", "at", "de", "er", "um", "à", "às", "om", "kl", "klo",
    "年", "月", "日", "년", "월", "일", "г", "r",  # noqa: RUF001
}  # fmt: skip
ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}
EPOCH = date(1970, 1, 1)
YEARS = range(1971, 2200)  # outside these lie the dates that systems write for "none"
COMPACT = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")


@cache
def _calendar_words() -> tuple[dict[str, int], set[str]]:
    """The months by name, and the names of weekdays."""
    from babel import Locale

    months, weekdays = {"sept": 9, "mrz": 3}, set[str]()
    for locale in map(Locale.parse, LANGUAGES):
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                months |= {name_key(name).strip("."): n for n, name in locale.months[context][width].items()}
                weekdays |= {name_key(name).strip(".") for name in locale.days[context][width].values()}
    return months, weekdays


def readings(text: str) -> dict[str, int]:
    """Days since 1970, under each order of the parts that gives a real date."""
    compact = COMPACT.fullmatch(text)
    parts = list(compact.groups()) if compact else re.findall(r"\d+|[^\W\d_]+", name_key(text)[:100])
    parts = [part for part in parts if part not in FILLERS]
    if not all(part.isdecimal() for part in parts):
        return _with_named_month(parts)
    if len(parts) != 3:
        return {}
    days = {order: _day(*(parts[letters.index(part)] for part in "ymd")) for order, letters in ORDERS.items()}
    if len(parts[0]) == 4 and days["year-first"] is not None:
        return dict.fromkeys(ORDERS, days["year-first"])
    return {order: day for order, day in days.items() if day is not None}


def _with_named_month(parts: list[str]) -> dict[str, int]:
    months, weekdays = _calendar_words()
    if len(parts) == 4 and parts[0] in weekdays:
        parts = parts[1:]
        if all(part.isdecimal() for part in parts):
            return readings(" ".join(parts))
    numbers, named = [part for part in parts if part.isdecimal()], [part for part in parts if part in months]
    if len(parts) != 3 or len(numbers) != 2 or not named:
        return {}
    year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
    found = _day(year, str(months[named[0]]), day)
    return {} if found is None else dict.fromkeys(ORDERS, found)


def _day(year: str, month: str, day: str) -> int | None:
    if len(year) not in (2, 4) or len(month) > 2 or len(day) > 2:
        return None
    try:
        moment = date(int(year) + 2000 * (len(year) == 2), int(month), int(day))
    except ValueError:
        return None
    return (moment - EPOCH).days if moment.year in YEARS else None


def read_days(
    texts: Sequence[str], order: str | None, row_of: Callable[[int], int], blame: Callable[[int, str], InputError]
) -> list[int]:
    """Days since 1970 for each text. `row_of` and `blame` take a text's index."""
    options = []
    possible, settled_by = {order} if order else set(ORDERS), None
    for index, text in enumerate(texts):
        options.append(readings(text))
        if not options[-1]:
            raise blame(index, f"{quoted(text)} is not a date" if text else "the date is missing")
        if not possible & options[-1].keys():
            why = "demand.date_order says"
            if settled_by is not None:
                why = f"{quoted(texts[settled_by])} in row {row_of(settled_by)} is"
            raise blame(index, f"{quoted(text)} is not {' or '.join(sorted(possible))}, as {why}")
        if not possible <= options[-1].keys():
            possible, settled_by = possible & options[-1].keys(), index
    if len(possible) > 1 and options:
        # 24/03/14 is rarely year-first, unless that is what keeps the log's days together.
        spans = {order: max(o[order] for o in options) - min(o[order] for o in options) for order in possible}
        if spans.pop("year-first", math.inf) >= min(spans.values()):
            possible.discard("year-first")
    if not order:
        _refuse_half_converted(texts, options, blame)
    for index, option in enumerate(options):
        if len({option[order] for order in possible}) > 1:
            choices = " or ".join(
                f'"{order}" ({date.fromordinal(EPOCH.toordinal() + option[order]):%d %B %Y})'
                for order in sorted(possible)
            )
            cause = f"day and month cannot be told apart in {quoted(texts[index])}, or from the rest of the column"
            raise blame(index, f"{cause}. Set demand.date_order to {choices}")
    return [option[min(possible)] for option in options]


def _refuse_half_converted(
    texts: Sequence[str], options: list[dict[str, int]], blame: Callable[[int, str], InputError]
) -> None:
    """A spreadsheet that expects the other order swaps day and month where it can, and leaves the rest as text."""
    converted = [index for index, text in enumerate(texts) if re.fullmatch(r"\d{4}-\d\d-\d\d", text)]
    left = [index for index, option in enumerate(options) if len({"day-first", "month-first"} & option.keys()) == 1]
    swappable = [index for index in converted if texts[index][5:7] != texts[index][8:] <= "12"]
    if swappable and left and all(texts[index][8:] <= "12" for index in converted):
        cause = f"{quoted(texts[swappable[0]])} stands among dates like {quoted(texts[left[0]])}"
        raise blame(
            swappable[0],
            f"{cause}, so a spreadsheet may have swapped its day and month. Export the log again,"
            " or set demand.date_order if the dates are right",
        )
