"""What the commands that run studies share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from aisleguard.cli.app import errors, say
from aisleguard.runs.faults import StoppedError, disk_faults_stop

NOT_GO = 1
STOPPED = 3
INTERRUPTED = 130
DATA = Path("aisleguard-data")

JobsOption = Annotated[int | None, typer.Option(min=1, metavar="N", help="Processes for a study. [default: all cores]")]
OutOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A new folder, or one to resume or grow. [default: in aisleguard-runs]"),
]
ClusterOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]
DataOption = Annotated[
    Path, typer.Option(metavar="DIR", envvar="AISLEGUARD_DATA", help="Holds approvals and the service's studies.")
]


@contextmanager
def resumable(how: str) -> Iterator[None]:
    """Say how to go on after Ctrl-C, or a fault of the machine."""
    try:
        with disk_faults_stop():
            yield
    except KeyboardInterrupt:
        say(f"Interrupted. Finished work is kept. To go on, {how}", to=errors)
        raise typer.Exit(INTERRUPTED) from None
    except StoppedError as error:
        say(f"error: stopped, because {error}. Finished work is kept. To go on, {how}", to=errors)
        raise typer.Exit(STOPPED) from None
