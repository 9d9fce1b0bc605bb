"""Bad input, reported with its file, place and cause."""

import difflib
from collections.abc import Iterable

SHOWN_CHARACTERS = 60


class InputError(ValueError):
    def __init__(self, cause: str, place: str = "", file: object = "") -> None:
        super().__init__(cause, place, str(file))
        self.cause = cause
        self.place = place
        self.file = str(file)

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.place, self.cause) if part)

    def in_file(self, file: object) -> "InputError":
        """The same error, blamed on this file unless it already names one."""
        return InputError(self.cause, self.place, self.file or file)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or the first few of them."""
    known = list(known)
    by_lower = {name.lower(): name for name in known}
    if nearest := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f'Did you mean "{by_lower[nearest[0]]}"?'
    return "Known: " + ", ".join(known[:20]) + (", …" if len(known) > 20 else "") + "."


def quoted(text: str) -> str:
    """A user's value for a message: short, and with no character that a terminal would act on."""
    shown = "".join(char if char.isprintable() else repr(char)[1:-1] for char in text[:SHOWN_CHARACTERS])
    return f'"{shown}{"…" * (len(text) > SHOWN_CHARACTERS)}"'


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
