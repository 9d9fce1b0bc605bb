"""Small studies, and real processes that a test can kill."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest

import aisleguard

# A shift takes milliseconds, and has about 50 orders: 100 shifts are enough for a go.
YARD = '''name = "yard"

[floor]
map = """
H.H..C
P....D
......
.XXXX.
"""
cell_m = 2.0

[[zones]]
name = "gate"
rect = [3, 2, 3, 2]
closed = [[300, 400]]

[fleet]
robots = 2
speed_m_s = 2.0
handling_s = 1

[[demand]]
name = "normal"
per_hour = 200
deadline_s = 200

[[agents]]
algorithm = "q-learning"

[training]
steps = 4000

[evaluation]
seeds = 2
shifts = 2
shift_s = 900
nonstop_s = 1800
'''

NO_REUSE = {"connection": "close"}  # the server may close an idle connection just as it is used again
PATIENCE_S = 300  # no test relies on anything being quick


class Kit:
    """What these tests share. Test files cannot import each other."""

    yard, patience_s = YARD, PATIENCE_S

    @staticmethod
    def wait_for(condition):
        until, pause_s = time.monotonic() + PATIENCE_S, 0.03
        while not (found := condition()):
            assert time.monotonic() < until, "it never happened"
            time.sleep(pause_s := min(pause_s * 1.5, 0.5))
        return found

    @staticmethod
    def events(run, name):
        path = run / "events.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == name]

    @staticmethod
    def figures(run):
        """All of results.json but the command line."""
        return {key: value for key, value in json.loads((run / "results.json").read_text()).items() if key != "run"}

    @staticmethod
    def snapshot(folder):
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    @staticmethod
    def gone(processes):
        def is_gone(process):
            with suppress(psutil.NoSuchProcess):
                return process.status() == psutil.STATUS_ZOMBIE
            return True

        return all(map(is_gone, processes))

    @staticmethod
    @contextmanager
    def started(*arguments, module="aisleguard", env=None, hold=None, **options):
        """A program in a process group of its own, which is gone afterwards. Its studies halt while `hold` exists."""
        env = {"PYTHONDONTWRITEBYTECODE": "", **(env or {})}  # or every process compiles all our modules anew
        if hold:
            path = os.pathsep.join([str(Path(__file__).with_name("hold")), os.environ["PYTHONPATH"]])
            env = {**env, "HOLD": str(hold), "PYTHONPATH": path}
        command = [sys.executable, "-m", module, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        with subprocess.Popen(command, env={**os.environ, **env}, start_new_session=True, **options) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    @classmethod
    @contextmanager
    def serving(cls, data, *arguments, env=None, hold=None):
        arguments = "serve", "--port", 0, "--data", data, "--jobs", 1, *arguments
        with cls.started(*arguments, env=env, hold=hold, stderr=None) as process:
            url = process.stdout.readline().split()[1]
            with Server(base_url=url, timeout=PATIENCE_S, trust_env=False, headers=NO_REUSE) as server:
                server.process, server.url, server.data, server.hold = process, url, data, hold
                server.get("/healthz").raise_for_status()
                yield server


class Server(httpx.Client):
    def submit(self, text=YARD, files=(), path="/api/studies", **form):
        parts = [("scenario", ("yard.toml", text)), *(("files", file) for file in files)]
        return self.post(path, files=parts, data=form)

    def study(self, text=YARD, files=(), **form):
        response = self.submit(text, files, **form)
        assert response.status_code == 202, response.text
        return response.json()["id"]

    def ended(self, job, kind="studies"):
        def state():
            found = self.get(f"/api/{kind}/{job}").json()
            return found["status"] not in ("queued", "running") and found

        return Kit.wait_for(state)

    def workers(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@pytest.fixture(scope="session")
def kit():
    return Kit


@pytest.fixture
def yard(tmp_path):
    (tmp_path / "yard.toml").write_text(YARD)
    return tmp_path / "yard.toml"


@pytest.fixture
def hold(tmp_path_factory):
    (file := tmp_path_factory.mktemp("hold") / "hold").touch()
    return file


@pytest.fixture(scope="session")
def long_study(tmp_path_factory):
    """A scenario of many tasks, so that it can be stopped midway, and the figures of an unbroken run."""
    folder = tmp_path_factory.mktemp("long")
    text = YARD.replace("seeds = 2\nshifts = 2", "seeds = 4\nshifts = 3") + "\n[gates]\nmax_delay_s = 1\n"
    (folder / "yard.toml").write_text(text)
    aisleguard.evaluate(folder / "yard.toml", out=folder / "run", jobs=1)
    return folder / "yard.toml", Kit.figures(folder / "run")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run the program in this process, which saves the second that its imports take."""
    from aisleguard.cli import main

    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("AISLEGUARD_DATA", raising=False)
    monkeypatch.delenv("AISLEGUARD_TOKEN", raising=False)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["aisleguard", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return subprocess.CompletedProcess(arguments, stop.value.code or 0, *capsys.readouterr())

    return run
