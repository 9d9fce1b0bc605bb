"""Worker processes for requests that need some computing before they can be answered."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from aisleguard.service import settings, work
from aisleguard.study.runner.worker import Worker, take_alive
from warehouse.errors import InputError

T = TypeVar("T")

AT_ONCE = 2


class Errands:
    """Runs a function in a worker, a few at a time, and gives up after `settings.CHECK_S`."""

    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(AT_ONCE)
        self._idle = [Worker(work.__name__)]

    async def run(self, function: Callable[..., T], *arguments: object) -> T:
        async with self._turns:
            worker = take_alive(self._idle, work.__name__)
            future = worker.submit(function, *arguments)
            try:
                return await asyncio.wait_for(asyncio.wrap_future(future), settings.CHECK_S)
            except TimeoutError:
                raise InputError(f"reading this takes more than the limit of {settings.CHECK_S} s") from None
            finally:
                if future.done():
                    self._idle.append(worker)
                else:
                    worker.close()

    def close(self) -> None:
        for worker in self._idle:
            worker.close()
