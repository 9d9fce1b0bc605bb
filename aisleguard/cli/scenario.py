"""Commands about scenario files."""

import json
from pathlib import Path
from typing import Annotated

import typer

from aisleguard.cli.app import ScenarioArgument, app, console, errors, say
from aisleguard.runs.faults import writing_to
from scenarios.builtins import DEFAULT, TEMPLATE, builtin_paths, description
from warehouse.errors import InputError

SAMPLE = TEMPLATE.with_name("sample")


@app.command()
def check(
    scenario: ScenarioArgument,
    as_json: Annotated[bool, typer.Option("--json", help="Print the resolved scenario.")] = False,
) -> None:
    """Validate a scenario without running it, and explain what cannot work."""
    from aisleguard.checks.findings import findings
    from scenarios.load import load
    from scenarios.overview import overview

    loaded = load(scenario)
    if as_json:
        print(json.dumps(loaded.resolved(), indent=2))
    else:
        say(*overview(loaded))
    found = findings(loaded)
    for finding in found:
        say(f"Finding: {finding.text}", to=errors if as_json else console)
    if not as_json and not found:
        console.print("No findings.")


@app.command()
def scenarios() -> None:
    """List the built-in scenarios."""
    for name, path in builtin_paths().items():
        say(f"{name} (default)" if name == DEFAULT else name, f"    {description(path)}")


@app.command()
def init(
    file: Annotated[Path, typer.Argument(metavar="FILE")] = Path("scenario.toml"),
    sample: Annotated[bool, typer.Option("--sample", help="Write the tutorial's map and tables instead.")] = False,
) -> None:
    """Write a commented scenario to edit."""
    sources = {file.parent / path.name: path for path in sorted(SAMPLE.iterdir())} if sample else {file: TEMPLATE}
    if taken := [target for target in sources if target.exists()]:
        advice = "Run this in an empty folder" if sample else "Name another file"
        raise InputError(f"it exists already, and is left as it is. {advice}", file=taken[0])
    for target, source in sources.items():
        with writing_to(target), target.open("xb") as stream:
            stream.write(source.read_bytes())
    floor = file.parent / "hall.yaml"
    then = f"Next: aisleguard show {floor}" if sample else f"Edit it, then run: aisleguard check {file}"
    say(f"Wrote {', '.join(map(str, sources))}. {then}")
