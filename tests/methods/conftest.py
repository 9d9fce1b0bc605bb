import json

import pytest
from typer.testing import CliRunner

from aisleguard.cli import exact


@pytest.fixture
def printed():
    """What `solve` or `audit-reward` prints, without the cost of a new process."""

    def run(*arguments):
        done = CliRunner().invoke(exact.app, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    return run


@pytest.fixture
def scenario_file(tmp_path):
    """Write a scenario with this floor and these sections. A tick draws 1 Wh unless the fleet says otherwise."""

    def write(floor, more="", folder=tmp_path, **sections):
        fleet = {"robots": 1, "handling_s": 0, "idle_w": 3600, "moving_w": 3600, "loaded_w": 3600, "battery_wh": 1e6}
        sections["fleet"] = fleet | sections.get("fleet", {})
        lines = ["[floor]", "map = " + json.dumps("\n".join(floor.split())), "[[demand]]", "per_hour = 120", more]
        for name, keys in sections.items():
            lines += [f"[{name}]", *(f"{key} = {json.dumps(value)}" for key, value in keys.items())]
        folder.mkdir(exist_ok=True)
        (folder / "site.toml").write_text("\n".join(lines), encoding="utf-8")
        return folder / "site.toml"

    return write
