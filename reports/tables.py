"""CSV text in which the user's names stay text."""

import csv
import io
import re
from collections.abc import Sequence

from reports.summary import Record

# A spreadsheet may also begin a cell after a semicolon or a tab, depending on its locale.
FORMULA_START = re.compile(r'(^|[;\t])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])')


def csv_text(records: Sequence[Record], line_end: str = "\r\n") -> str:
    columns = list(records[0]) if records else []
    text = io.StringIO()
    writer = csv.writer(text, lineterminator=line_end)
    writer.writerow(map(_inert, columns))
    writer.writerows([_inert(record[column]) for column in columns] for record in records)
    return text.getvalue()


def _inert(value: object) -> object:
    return FORMULA_START.sub(r"\1'", value) if isinstance(value, str) else value
