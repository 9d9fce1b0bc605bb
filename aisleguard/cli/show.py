"""The command that draws a floor."""

from pathlib import Path
from typing import Annotated

import typer

from aisleguard.cli.app import app, say
from aisleguard.runs.faults import writing_to
from warehouse.errors import InputError

SIGNED_BYTES = 2000


@app.command()
def show(
    scenario: Annotated[str, typer.Argument(metavar="SCENARIO", help="A scenario, a built-in name or a floor file.")],
    out: Annotated[Path | None, typer.Option(help="A .png or .svg file.  [default: NAME-floor.png]")] = None,
    cell_m: Annotated[float | None, typer.Option(help="Try another cell size, in metres.")] = None,
) -> None:
    """Draw the floor as it was understood, with its stations and zones. The scenario may be unfinished."""
    from scenarios.load import load_floor
    from scenarios.picture import SIGNATURE, floor_picture

    out = out or Path(f"{Path(scenario).stem}-floor.png")
    if out.suffix.lower() not in (".png", ".svg"):
        raise InputError("the picture's name must end in .png or .svg", file=out)
    loaded = load_floor(scenario, {} if cell_m is None else {"floor.cell_m": cell_m})
    picture = floor_picture(loaded, "png" if out.suffix.lower() == ".png" else "svg")
    with writing_to(out):
        # A map's own image is a PNG file too.
        if out.exists() and out.stat().st_size and SIGNATURE.encode() not in out.read_bytes()[:SIGNED_BYTES]:
            raise InputError("it exists and was not drawn by this command. Name another file with --out", file=out)
        out.write_bytes(picture)
    say(*(f"Note: {note}" for note in loaded.notes), f"Wrote {out}")
