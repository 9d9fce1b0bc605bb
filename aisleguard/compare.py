"""Comparing two stored runs."""

from pathlib import Path

from aisleguard.runs.result_files import read_results, run_folder_of
from reports.comparison import compare
from reports.pages import render
from reports.summary import Record


def compare_runs(folder_a: str | Path, folder_b: str | Path) -> Record:
    """The settings, verdicts and figures that changed from A to B, as plain data. Bad input raises `InputError`."""
    return compare(*(read_results(run_folder_of(Path(folder))) for folder in (folder_a, folder_b)))


def comparison_page(folder_a: str | Path, folder_b: str | Path) -> str:
    """The same as one self-contained HTML page."""
    return render.comparison_page(compare_runs(folder_a, folder_b))
