"""The same tasks on a Dask cluster. All that a worker needs comes with the task, and all results go back."""

import queue
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

import distributed

from aisleguard.runs import keys
from aisleguard.runs.faults import StoppedError, WorkerDiedError
from aisleguard.study.runner.tasks import Done, Task, perform
from scenarios.scenario import Scenario
from warehouse.errors import InputError

dask: Any = distributed  # most of its interface has no types

CONNECT_S = 10
FETCH_S = 120
WITHOUT_WORKERS_S = 120
LOOK_EVERY_S = 2  # for workers that have come or gone
TASKS_PER_WORKER = 2  # one runs while the next is on its way


class Cluster:
    """A `Pool` of Dask workers.

    Arguments are bound with `partial`: Dask would search them for its own keys, which is slow and may mistake a name.
    """

    def __init__(self, address: str) -> None:
        self._address = address
        self._running: dict[Any, Task] = {}
        self._ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._workers = 0
        self._looked_at = 0.0
        try:
            self._client = dask.Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"no Dask scheduler answers there: {error}", f"cluster {address}") from None
        try:
            self._check_versions()
        except BaseException:
            self.close()
            raise

    def _check_versions(self) -> None:
        # Sent as text, since a worker with another version may lack any function of ours.
        ask = f"__import__('importlib').import_module('{keys.__name__}').CODE_VERSION"
        with self._reachable():
            versions = self._client.run(eval, ask, on_error="return")
            try:  # it unpickles the tasks too
                scheduler = self._client.run_on_scheduler(eval, ask)
            except ImportError as error:
                scheduler = error
        found = {f"cluster worker {worker}": version for worker, version in versions.items()}
        for place, version in {**found, f"cluster {self._address}": scheduler}.items():
            if not isinstance(version, OSError):  # that worker has just died
                _require_version(place, version if isinstance(version, str) else f"no usable aisleguard ({version})")

    def begin(self, scenario: Scenario, most_tasks: int) -> None:
        # As a task's result, not scattered: the scheduler can then make it again when its worker dies.
        with self._reachable():
            self._scenario = self._client.submit(partial(_same, scenario), pure=False)
        self._own_code = keys.own_code(scenario)
        self._await_workers()

    def room(self) -> int:
        return TASKS_PER_WORKER * self._workers - len(self._running)

    def submit(self, task: Task) -> None:
        call = partial(_perform, keys.CODE_VERSION, self._own_code, task)
        with self._reachable():
            future = self._client.submit(call, self._scenario, pure=False)
        self._running[future] = task
        future.add_done_callback(self._ended.put)

    def collect(self) -> tuple[Task, Done | WorkerDiedError]:
        while True:
            if time.monotonic() > self._looked_at + LOOK_EVERY_S:
                self._await_workers()
            try:
                future = self._ended.get(timeout=LOOK_EVERY_S)
            except queue.Empty:
                continue
            with self._reachable():
                try:
                    done = future.result(timeout=FETCH_S)
                except TimeoutError:  # its worker died with the result, so it runs again
                    future.add_done_callback(self._ended.put)
                    continue
                except dask.KilledWorker:
                    return self._running.pop(future), WorkerDiedError("the cluster's workers died")
                except Exception:  # a worker that joined late may lack even the code that compares versions
                    self._check_versions()
                    raise
            return self._running.pop(future), done

    def _await_workers(self) -> None:
        until = time.monotonic() + WITHOUT_WORKERS_S
        while True:
            with self._reachable():
                self._workers = len(self._client.nthreads())
            self._looked_at = time.monotonic()
            if self._workers:
                return
            if self._looked_at > until:
                raise StoppedError(f"the cluster at {self._address} has had no worker for {WITHOUT_WORKERS_S} s")
            time.sleep(0.25)

    @contextmanager
    def _reachable(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CancelledError | dask.comm.CommClosedError):
                raise
            raise StoppedError(f"the scheduler at {self._address} was lost") from None

    def close(self) -> None:
        self._client.close()


def _same(scenario: Scenario) -> Scenario:
    return scenario


def _perform(version: str, own_code: dict[str, str], task: Task, scenario: Scenario) -> Done:
    """Versions are checked again here, for a worker that joined after the study began."""
    place = f"cluster worker {dask.get_worker().address}"
    _require_version(place, keys.CODE_VERSION, version)
    if keys.own_code(scenario) != own_code:
        cause = f"it lacks your agent's code ({', '.join(own_code)}), or has another version of it. Install it there"
        raise InputError(cause, place)
    return perform(scenario, task, remote=True)


def _require_version(place: str, found: str, wanted: str = keys.CODE_VERSION) -> None:
    if found != wanted:
        cause = f"it has {found}, and this machine has {wanted}. Install the same version throughout the cluster"
        raise InputError(cause, place)
