"""When two spellings are the same name."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Generic, TypeVar

T = TypeVar("T")
INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u00ad"))
WHOLE_NUMBER = re.compile(r"(-?)0*(\d+)(?:[.,]0{1,2})?")


def tidy(text: str) -> str:
    """Without the padding and invisible characters that exports and web pages leave."""
    return " ".join((text if text.isascii() else text.translate(INVISIBLE)).strip("\0\x1a").split())


def name_key(text: str) -> str:
    """The same for any letter case, padding or Unicode form."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def loose_key(text: str) -> str:
    """Also the same without spaces, and for 007, 7 and 7.0, which spreadsheets turn into one another."""
    key = name_key(text).replace(" ", "").replace("−", "-")
    number = WHOLE_NUMBER.fullmatch(key) if len(key) < 40 else None
    return number[1] + number[2] if number else key


class Names(Generic[T]):
    """Finds a name by the closest spelling that fits only one."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self.exact = dict(entries)
        self._inexact: dict[object, dict[str, T | None]] = {}  # by key function; None where two names fit

    def get(self, text: str) -> T | None:
        if text in self.exact:
            return self.exact[text]
        for key in (name_key, loose_key):
            if key not in self._inexact:
                index = self._inexact[key] = {}
                for name, value in self.exact.items():
                    index[key(name)] = value if index.get(key(name), value) == value else None
            found = self._inexact[key].get(key(text))
            if found is not None:
                return found
        return None
