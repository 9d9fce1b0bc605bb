"""Calendar dates in ISO and local spellings. The order of day and month is settled for a whole column at once."""

import re
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import product

from scenarios.names import name_key
from scenarios.tables.columns import Column
from warehouse.errors import quoted

LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi", "pl", "cs", "tr", "ru", "uk")
FILLERS = {
    "st", "nd", "rd", "th", "of", "at", "de", "er", "um", "à", "às", "om", "kl", "klo",
    "年", "月", "日", "년", "월", "일", "г", "r",  # noqa: RUF001
}  # fmt: skip
ORDERS = {"day-first": "%d %m %Y", "month-first": "%m %d %Y", "year-first": "%Y %m %d"}
EPOCH = datetime(1970, 1, 1)
YEARS = range(1971, 2200)  # outside these lie the dates that systems write for "none"
COMPACT_DATE = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])")

Readings = dict[str, datetime]  # by order of day, month and year


@cache
def _calendar_words() -> tuple[dict[str, int], set[str]]:
    """The months by name, and the names of weekdays."""
    from babel import Locale

    months = {"sept": 9, "mrz": 3}
    weekdays: set[str] = set()
    locales = map(Locale.parse, LANGUAGES)
    for locale, context, width in product(locales, ("format", "stand-alone"), ("wide", "abbreviated")):
        months |= {name_key(name).strip("."): number for number, name in locale.months[context][width].items()}
        weekdays |= {name_key(name).strip(".") for name in locale.days[context][width].values()}
    return months, weekdays


def readings(text: str) -> Readings:
    """The date under each order of its parts that gives a real one."""
    parts = _numbers_in(text)
    found = {}
    for order, layout in ORDERS.items():
        if parts and len(parts[0]) == 4:  # a whole year in front leaves no doubt
            layout = ORDERS["year-first"]
        with suppress(ValueError):
            spelled = [_spelled(part, field) for part, field in zip(parts, layout.split(), strict=True)]
            found[order] = datetime.strptime(" ".join(spelled), layout)
    return {order: day for order, day in found.items() if day.year in YEARS}


def _spelled(number: str, field: str) -> str:
    """As strptime wants it: in ASCII digits, and a short year in the 2000s."""
    century = "20" if field == "%Y" and len(number) == 2 else ""
    return century + str(int(number)).zfill(len(number))


def _numbers_in(text: str) -> list[str]:
    """A date's numbers in their written order, or as year, month and day if the month has a name."""
    if compact := COMPACT_DATE.fullmatch(text):
        return list(compact.groups())
    words = [word for word in re.findall(r"\d+|[^\W\d_]+", name_key(text)[:100]) if word not in FILLERS]
    numbers = [word for word in words if word.isdecimal()]
    if numbers == words:
        return numbers
    months, weekdays = _calendar_words()
    if len(words) == 4 and words[0] in weekdays:
        words = words[1:]
    named = [months[word] for word in words if word in months]
    if len(words) != 3 or len(numbers) != 2 or not named:
        return words
    year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
    return [_spelled(year, "%Y"), str(named[0]), day] if len(year) in (2, 4) else []


def settle_dates(column: Column, options: list[Readings], stated_order: str | None) -> list[datetime]:
    """Choose among the readings of each of the column's texts. Where the order stays in doubt, the user is asked."""
    possible = _possible_orders(column, options, stated_order)
    if not stated_order:
        _refuse_half_converted(column, options)
    for code, option in enumerate(options):
        if len({option[order] for order in possible}) > 1:
            choices = " or ".join(f'"{order}" ({option[order]:%d %B %Y})' for order in sorted(possible))
            cause = f"day and month cannot be told apart in {quoted(column.texts[code])}, or from the rest of the"
            raise column.error(code, f"{cause} column. Set demand.date_order to {choices}")
    return [option[min(possible)] for option in options]


def _possible_orders(column: Column, options: list[Readings], stated_order: str | None) -> set[str]:
    possible = {stated_order} if stated_order else set(ORDERS)
    why = "demand.date_order says"
    for code, (text, option) in enumerate(zip(column.texts, options, strict=True)):
        if possible.isdisjoint(option):
            raise column.error(code, f"{quoted(text)} is not {' or '.join(sorted(possible))}, as {why}")
        if not possible.issubset(option):
            possible.intersection_update(option)
            why = f"{quoted(text)} in row {column.row_of(code)} is"
    # 24/03/14 is rarely year-first, unless that is what keeps the log's days together.
    spans = {order: max(day[order] for day in options) - min(day[order] for day in options) for order in possible}
    others = possible - {"year-first"}
    return others if any(spans[order] == min(spans.values()) for order in others) else possible


def _refuse_half_converted(column: Column, options: list[Readings]) -> None:
    """A spreadsheet that expects the other order swaps day and month where it can, and leaves the rest as text."""
    texts = column.texts
    is_iso = re.compile(r"\d{4}-\d\d-\d\d").fullmatch
    converted = {code: options[code]["year-first"] for code, text in enumerate(texts) if is_iso(text)}
    swappable = [code for code, date in converted.items() if date.day != date.month]
    left = [code for code, option in enumerate(options) if ("day-first" in option) != ("month-first" in option)]
    if swappable and left and all(date.day <= 12 for date in converted.values()):
        cause = f"{quoted(texts[swappable[0]])} stands among dates like {quoted(texts[left[0]])}"
        advice = "Export the log again, or set demand.date_order if the dates are right"
        raise column.error(swappable[0], f"{cause}, so a spreadsheet may have swapped its day and month. {advice}")
