"""The files of a run that users read, and reading them back."""

import json
import uuid
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from reports.pages.render import report_page
from reports.results import FORMAT, Results
from reports.summary import Record
from reports.tables import csv_text
from scenarios.errors import InputError

RESULTS, SCENES, REPORT, SHIFTS = "results.json", "scenes.json", "report.html", "shifts.csv"


def write_run(folder: Path, results: Results, scenes: Record) -> None:
    """The results go last: a folder that has them is complete."""
    files = {
        SHIFTS: csv_text(results.shifts),
        SCENES: json.dumps({"format": FORMAT, **scenes}, allow_nan=False),
        REPORT: report_page(results, scenes),
        RESULTS: json.dumps(results.as_json(), allow_nan=False),
    }
    for name, text in files.items():
        replace_file(folder / name, text)


def rebuilt_page(folder: Path) -> str:
    """Without the stored scenes, the page has no floor maps and no replay."""
    results = read_results(folder)
    return report_page(results, _read(folder / SCENES) if (folder / SCENES).exists() else None)


def run_folder_of(path: Path) -> Path:
    """Users may name a run by its folder or by the results in it."""
    return path.parent if path.name in (RESULTS, REPORT) and path.is_file() else path


def read_results(folder: Path) -> Results:
    if not folder.is_dir():
        raise InputError("there is no such folder. Name the one that aisleguard evaluate wrote", file=folder)
    if not (folder / RESULTS).exists():
        raise InputError(f"it holds no {RESULTS}, so it is not a finished run", file=folder)
    try:
        return TypeAdapter(Results).validate_python(_read(folder / RESULTS))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"it is damaged: {fault['msg'].lower()}", str(fault["loc"][0]), folder / RESULTS) from None


def _read(path: Path) -> Record:
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file=path) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is damaged: {error}", file=path) from None
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise InputError("it has no format number, so aisleguard did not write it", file=path)
    if stored["format"] > FORMAT:
        cause = f"it has format {stored['format']}, and this aisleguard reads up to {FORMAT}. Upgrade aisleguard"
        raise InputError(cause, file=path)
    return stored


def write_page(path: Path, page: str) -> None:
    """To a place that the user named, where a slip must not cost them a scenario or their results."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError("the page needs a name that ends in .html", file=path)
    replace_file(path, page)


def replace_file(path: Path, text: str) -> None:
    """Readers see the old file or the new one, never a part."""
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(text.encode(errors="replace"))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", file=path) from None
