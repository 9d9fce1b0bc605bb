"""Commands about scenario files."""

import gc
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from aisleguard.cli.app import ScenarioArgument, app, console, errors
from scenarios.builtins import DEFAULT, TEMPLATE, builtin_paths, description
from warehouse.errors import InputError

SAMPLE = TEMPLATE.with_name("sample")


@contextmanager
def _quick_imports() -> Iterator[None]:
    """Most of a check is imports. They leave no garbage worth collecting."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@app.command()
def check(
    scenario: ScenarioArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print the resolved scenario.")] = False,
) -> None:
    """Validate a scenario without running it, and explain what cannot work."""
    with _quick_imports():
        from aisleguard.checks.findings import findings
        from scenarios.load import load
        from scenarios.overview import overview

    loaded = load(scenario)
    if as_json:
        print(json.dumps(loaded.resolved(), indent=2))
    else:
        console.print(*overview(loaded), sep="\n", soft_wrap=True)
    found = findings(loaded)
    for finding in found:
        (errors if as_json else console).print(f"Finding: {finding.text}", soft_wrap=True)
    if not as_json and not found:
        console.print("No findings.")


@app.command()
def scenarios() -> None:
    """List the built-in scenarios."""
    for name, path in builtin_paths().items():
        console.print(f"{name}{' (default)' * (name == DEFAULT)}\n    {description(path)}", soft_wrap=True)


@app.command()
def init(
    file: Annotated[Path, typer.Argument(metavar="FILE")] = Path("scenario.toml"),
    sample: Annotated[bool, typer.Option("--sample", help="Write the tutorial's map and tables instead.")] = False,
) -> None:
    """Write a commented scenario to edit."""
    sources = {file.parent / path.name: path for path in sorted(SAMPLE.iterdir())} if sample else {file: TEMPLATE}
    for target in filter(Path.exists, sources):
        advice = "Run this in an empty folder" if sample else "Name another file"
        raise InputError(f"it exists already, and is left as it is. {advice}", file=target)
    for target, source in sources.items():
        try:
            with target.open("xb") as stream:
                stream.write(source.read_bytes())
        except OSError as error:
            raise InputError(f"cannot be written: {error.strerror}", file=target) from None
    then = (
        f"Next: aisleguard show {file.parent / 'hall.yaml'}"
        if sample
        else f"Edit it, then run: aisleguard check {file}"
    )
    console.print(f"Wrote {', '.join(map(str, sources))}. {then}", soft_wrap=True)
