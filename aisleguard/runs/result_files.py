"""The files of a run that users read, and reading them back."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from aisleguard.runs.run_folder import RESULTS, load_results
from aisleguard.runs.storage import require_format, whole_file
from reports.pages.render import report_page
from reports.results import FORMAT, Results
from reports.summary import Record
from reports.tables import csv_text
from warehouse.errors import InputError

SCENES, REPORT, SHIFTS = "scenes.json", "report.html", "shifts.csv"
LONG_RUNS = "long-runs.csv"


def write_run(folder: Path, results: Results, scenes: Record) -> None:
    """The results go last: a folder that has them is complete."""
    write_text(folder / SHIFTS, csv_text(results.shifts))
    write_text(folder / LONG_RUNS, csv_text(results.long_runs))
    write_text(folder / SCENES, json.dumps({"format": FORMAT, **scenes}, allow_nan=False))
    write_text(folder / REPORT, report_page(results, scenes))
    write_text(folder / RESULTS, json.dumps(results.as_json(), allow_nan=False))


def run_folder_of(path: Path) -> Path:
    """Users may name a run by its folder, or by the results or the report in it."""
    return path.parent if path.name in (RESULTS, REPORT) and path.is_file() else path


def read_results(folder: Path) -> Results:
    try:
        return TypeAdapter(Results).validate_python(load_results(folder))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"it is damaged: {fault['msg'].lower()}", str(fault["loc"][0]), folder / RESULTS) from None


def read_scenes(folder: Path) -> Record | None:
    return read_json(folder / SCENES) if (folder / SCENES).exists() else None


def read_json(path: Path) -> Record:
    try:
        stored = dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        raise InputError("it is damaged, or was not written by aisleguard", file=path) from None
    require_format(stored.get("format"), FORMAT, path)
    return stored


def write_text(path: Path, text: str) -> None:
    with whole_file(path) as file:
        file.write(text.encode(errors="replace"))


def write_page(path: Path, page: str) -> None:
    """To a place that the user named, where a slip must not cost them a scenario or their results."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError("the page needs a name that ends in .html", file=path)
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, page)


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", file=path) from None
