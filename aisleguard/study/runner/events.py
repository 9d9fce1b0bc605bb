"""A run's events, one JSON object a line. The host program's own logging set-up is left alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import structlog

PROCESSORS: list[Any] = [
    structlog.processors.add_log_level,
    structlog.processors.TimeStamper("iso"),
    structlog.processors.format_exc_info,
    structlog.processors.JSONRenderer(),
]


def json_logger(sink: object) -> Any:
    return structlog.wrap_logger(sink, PROCESSORS, structlog.make_filtering_bound_logger(0))


SILENT = json_logger(structlog.ReturnLogger())


@contextmanager
def event_log(path: Path) -> Iterator[Any]:
    with path.open("a+b") as file:  # a full disk may have left half a line
        file.seek(0)
        file.truncate(file.read().rfind(b"\n") + 1)
    with path.open("a", encoding="utf-8") as text:
        yield json_logger(structlog.WriteLogger(text))
