import os
import subprocess
import sys
from pathlib import Path

import pytest

pytest_plugins = ["tests.fixtures.lone_robot", "tests.fixtures.results", "tests.fixtures.studies"]

ROOT = Path(__file__).parents[1]

# Compiled code checks no bounds unless told to, and must be told before Numba is imported.
os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ.setdefault("AISLEGUARD_CACHE", str(ROOT / ".numba_cache"))
os.environ["PYTHONPATH"] = str(ROOT)


def pytest_configure(config):
    """Compile once, before the workers start."""
    if getattr(config.option, "numprocesses", None) and not hasattr(config, "workerinput"):
        compile_all = "from aisleguard.simulation.warm_up import compile_kernels; compile_kernels()"
        subprocess.run([sys.executable, "-c", compile_all], check=True)


@pytest.fixture(scope="session")
def shared():
    """The folder of reference scenarios and public data, which the project may not hold."""
    folder = os.environ.get("AISLEGUARD_SHARED")
    if not folder:
        pytest.skip("AISLEGUARD_SHARED is not set")
    return Path(folder).resolve()


@pytest.fixture
def cli(tmp_path):
    """Run the program in a process of its own, in an empty folder."""

    def run(*arguments):
        command = [sys.executable, "-m", "aisleguard", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600, check=False)

    return run
