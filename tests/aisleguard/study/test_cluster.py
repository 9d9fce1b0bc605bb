"""A real Dask scheduler and real workers, on loopback."""

import json
import shutil
import socket
import subprocess
from contextlib import ExitStack, chdir
from pathlib import Path

import distributed
import pytest

import aisleguard
from aisleguard.runs import keys
from aisleguard.runs.faults import StoppedError
from aisleguard.study.evaluate import evaluate_scenario
from aisleguard.study.runner import cluster
from scenarios.load import load

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Dask:
    def __init__(self, kit, folder, stack):
        self._kit, self._folder, self._stack = kit, folder, stack
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", 0, "--scheduler-file", file)
        kit.wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def _start(self, *arguments, env=None):
        started = self._kit.started(*arguments, *LOOPBACK, module="dask", cwd=self._folder, env=env, **QUIET)
        return self._stack.enter_context(started)

    def add_workers(self, count, env=None):
        with distributed.Client(self.address, set_as_default=False, timeout=self._kit.patience_s) as client:
            wanted = len(client.nthreads()) + count
            arguments = "worker", self.address, "--nthreads", 1, "--no-nanny", "--local-directory", self._folder
            workers = [self._start(*arguments, env=env) for _ in range(count)]
            client.wait_for_workers(wanted, timeout=self._kit.patience_s)
        return workers


@pytest.fixture
def dask(kit, tmp_path_factory):
    with ExitStack() as stack:
        yield Dask(kit, tmp_path_factory.mktemp("dask"), stack)


def test_results_equal_the_local_runs_although_a_worker_is_killed(kit, dask, long_study, yard, tmp_path):
    workers, run = dask.add_workers(2), tmp_path / "run"
    finished_when_killed = []

    def kill_a_worker(done, total):
        if not finished_when_killed and (events := kit.events(run, "shifts finished")):
            workers[0].kill()
            finished_when_killed.append(events[0]["count"])

    evaluate_scenario(load(long_study[0]), run, cluster=dask.address, progress=kill_a_worker)
    assert finished_when_killed[0] <= 9  # of 36
    assert kit.figures(run) == long_study[1]

    # No shared files: the order log is gone before the workers start, and traces come back over the network.
    (tmp_path / "orders.csv").write_text("time,pick,drop\n5,P1,D1\n60,P1,D1\n")
    yard.write_text(kit.yard.replace("per_hour = 200", 'file = "orders.csv"'))
    scenario = load(yard)
    (tmp_path / "orders.csv").unlink()
    traces = []
    for name, where in (("near", {"jobs": 1}), ("far", {"cluster": dask.address})):
        evaluate_scenario(scenario, tmp_path / name, trace=True, **where)
        traces.append({p.relative_to(tmp_path / name): b for p, b in kit.snapshot(tmp_path / name / "traces").items()})
    assert traces[0] == traces[1] and len(traces[0]) == 12 * 3

    (tmp_path / "local_only.py").write_text("class Agent:\n    def rank(self, view): return view.legal")
    yard.write_text(kit.yard.replace("q-learning", "local_only:Agent"))
    scenario = load(yard)
    scenario.source = yard.name  # which means nothing in the workers' folder
    with chdir(tmp_path), pytest.raises(aisleguard.InputError, match="lacks your agent's code"):
        evaluate_scenario(scenario, None, cluster=dask.address)

    def lose_scheduler(done, total):
        if done:
            dask.scheduler.kill()
            dask.scheduler.wait()

    with pytest.raises(StoppedError, match="scheduler"):
        evaluate_scenario(load(long_study[0]), tmp_path / "lost", cluster=dask.address, progress=lose_scheduler)


def test_a_worker_with_another_version_is_refused(dask, command, yard, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "WITHOUT_WORKERS_S", 0)
    done = command("evaluate", yard, "--out", "idle", "--cluster", dask.address)
    assert done.returncode == 3 and "no worker" in done.stderr

    for package in keys.PACKAGES:
        shutil.copytree(Path(aisleguard.__file__).parents[1] / package, tmp_path / "other" / package)
    with (tmp_path / "other" / "scenarios" / "limits.py").open("a") as file:
        file.write("# another version\n")
    early = cluster.Cluster(dask.address)
    dask.add_workers(1, env={"PYTHONPATH": str(tmp_path / "other")})

    done = command("evaluate", yard, "--out", "run", "--cluster", dask.address)
    assert done.returncode == 2 and "Install the same version throughout the cluster" in done.stderr
    assert not (tmp_path / "run").exists()

    monkeypatch.setattr("aisleguard.study.running.open_pool", lambda jobs, address: early)
    with pytest.raises(aisleguard.InputError, match="Install the same version"):  # it joined after the first check
        aisleguard.evaluate(yard)


def test_no_scheduler_is_a_clear_error(command, yard, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        done = command("evaluate", yard, "--cluster", f"tcp://127.0.0.1:{silent.getsockname()[1]}")
    assert done.returncode == 2 and "no Dask scheduler answers there" in done.stderr
    assert list(tmp_path.iterdir()) == [yard]


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [(("evaluate", "yard.toml", "--cluster", "unused"), "cluster"), (("serve", "--port", 0), "service")],
)
def test_a_missing_extra_says_what_to_install(command, yard, monkeypatch, arguments, extra):
    monkeypatch.setattr("aisleguard.runs.faults.find_spec", lambda module: None)
    done = command(*arguments)
    assert done.returncode == 2 and f"pip install 'aisleguard[{extra}]'" in done.stderr
