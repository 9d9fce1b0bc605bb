"""The command line. Each module adds its commands to `app`, and imports what is slow inside them."""

import io
import sys
from importlib import import_module
from pkgutil import iter_modules

from aisleguard.cli.app import app, errors, say
from warehouse.errors import InputError

BAD_INPUT = 2


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # users' names may not fit a redirected output's encoding
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    try:
        app(prog_name="aisleguard")
    except InputError as error:
        say(f"error: {error}", to=errors)
        sys.exit(BAD_INPUT)
