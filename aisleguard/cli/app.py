"""What all commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

# Users' names are printed as they are, never read as markup.
console = Console(markup=False, highlight=False, emoji=False)
errors = Console(markup=False, highlight=False, emoji=False, stderr=True)

ScenarioArgument = Annotated[str, typer.Argument(metavar="SCENARIO", help="A scenario file or a built-in name.")]


def say(*lines: str, to: Console = console) -> None:
    """Print lines unbroken, so that a path or a command in them can be copied."""
    to.print(*lines, sep="\n", soft_wrap=True)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        console.print(f"aisleguard {version('aisleguard')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find out whether a warehouse routing policy is ready for a pilot. Start with: aisleguard evaluate"""


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the work done and the work in all."""
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task = bar.add_task("Compiling (slow the first time only)", total=None)
        yield lambda done, total: bar.update(task, description=doing, completed=done, total=total)
