"""Handing queued jobs to worker processes."""

import sqlite3
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

import structlog

from aisleguard.runs.faults import StoppedError, WorkerDiedError
from aisleguard.service import work
from aisleguard.service.jobs import JobQueue, ServiceJob
from aisleguard.service.settings import ServiceSettings
from aisleguard.study.runner.events import json_logger
from aisleguard.study.runner.worker import Worker, take_alive
from warehouse.errors import InputError

T = TypeVar("T")

RETRY_S = 2

log = json_logger(structlog.WriteLogger(sys.stderr))


class JobRunner:
    """A thread for each job that may run at once. Each takes a job, and waits for its worker."""

    def __init__(self, settings: ServiceSettings) -> None:
        self._settings = settings
        self._jobs = JobQueue(settings.data)
        self._changed = threading.Condition()
        self._running: dict[str, Worker] = {}
        self._idle: list[Worker] = []
        self._stopping = False
        self._threads = [threading.Thread(target=self._serve, daemon=True) for _ in range(settings.at_once)]

    @property
    def healthy(self) -> bool:
        return all(thread.is_alive() for thread in self._threads)

    def start(self) -> None:
        self._jobs.requeue_running()
        for thread in self._threads:
            thread.start()

    def wake(self) -> None:
        with self._changed:
            self._changed.notify_all()

    def cancel(self, job: str) -> None:
        with self._changed:
            if self._jobs.cancel(job) and job in self._running:
                self._running[job].kill()

    def stop(self) -> None:
        """Jobs that are running stay so in the queue, and go on at the next start."""
        with self._changed:
            self._stopping = True
            for worker in self._running.values():
                worker.kill()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        for worker in self._idle:
            worker.close()

    def _serve(self) -> None:
        while job := self._next_job():
            worker = self._running[job.id]
            log.info("job started", id=job.id, kind=job.kind, name=job.name)
            future = worker.submit(work.run_job, self._settings, job)
            future.exception()  # waits, without the lock
            with self._changed:
                self._insist(partial(self._settle, job, future))
                self._idle.append(self._running.pop(job.id))
                self._changed.notify_all()

    def _next_job(self) -> ServiceJob | None:
        with self._changed:
            while not self._stopping:
                if job := self._insist(partial(self._jobs.take, but=self._running)):
                    self._running[job.id] = take_alive(self._idle, work.__name__)
                    return job
                if not self._stopping:
                    self._changed.wait()
        return None

    def _settle(self, job: ServiceJob, future: Future[work.Json]) -> None:
        error = future.exception()
        if error is None:
            self._jobs.finish(job.id, future.result())
        elif isinstance(error, WorkerDiedError):
            self._jobs.worker_died(job.id, str(error))
        elif isinstance(error, InputError | StoppedError):
            self._jobs.fail(job.id, str(error))
        else:
            log.error("job crashed", id=job.id, exc_info=error)
            kind = type(error).__name__
            self._jobs.fail(job.id, f"aisleguard met an error of its own ({kind}). See the server's log")
        log.info("job ended", id=job.id, error=error and str(error))

    def _insist(self, write: Callable[[], T]) -> T | None:
        """A full disk holds the queue up until there is room again, and loses nothing."""
        while not self._stopping:
            try:
                return write()
            except sqlite3.OperationalError as error:
                log.error("the queue cannot be written", error=str(error))
                self._changed.wait(RETRY_S)
        return None
