"""One process that runs calls for its parent, and never outlives it.

The usual process pools will not do: they rerun a script that has no main guard, leave their workers behind after a
kill -9, fail all tasks when one worker dies, or restart a worker whose route cache has grown.
"""

import gc
import json
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any, TypeVar, cast

from aisleguard.runs.faults import WorkerDiedError

T = TypeVar("T")

# Ctrl-C is for the parent, which ends its workers itself.
START = (
    "import json, signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = json.loads(sys.argv[1]);"
    f"from {__name__} import serve; serve(sys.argv[2])"
)
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class Worker:
    def __init__(self, module: str) -> None:
        """Start the process, which imports `module` while it waits for the first call."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", START, json.dumps([str(Path(path).absolute()) for path in sys.path]), module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**ONE_THREAD, **os.environ},
        )
        self._calls = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)
        self._thread = ThreadPoolExecutor(1)

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def submit(self, function: Callable[..., T], *arguments: object) -> Future[T]:
        return self._thread.submit(self._call, pickle.dumps((function, arguments)))

    def _call(self, call: bytes) -> Any:
        try:
            _send(call, self._calls)
            answer = pickle.load(self._answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            self.kill()
            raise WorkerDiedError(f"a worker process died (exit status {self._process.wait()})") from None
        value, error = pickle.loads(answer)
        if error:
            raise error
        return value

    def kill(self) -> None:
        """From any thread. A call in progress raises `WorkerDiedError`."""
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:  # leaving it closes the pipes, and waits for the process
            self.kill()
            self._thread.shutdown(cancel_futures=True)


def take_alive(idle: list[Worker], module: str) -> Worker:
    """One from the list, or else a new one."""
    while idle:
        if (worker := idle.pop()).alive:
            return worker
        worker.close()
    return Worker(module)


def serve(module: str) -> None:
    """The worker's side: answer calls until the parent ends."""
    # The pipes get descriptors of their own, so that an agent which prints or reads cannot disturb them.
    from_parent = os.fdopen(os.dup(0), "rb")
    to_parent = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(from_parent, calls), daemon=True).start()
    import_module(module)
    gc.freeze()  # what is imported stays, so no collection need look at it again
    while True:
        answer = _answer(calls.get())
        sys.stdout.flush()
        with suppress(BrokenPipeError):
            _send(answer, to_parent)


def _listen(from_parent: IO[bytes], calls: queue.SimpleQueue[bytes]) -> None:
    try:
        while True:
            calls.put(pickle.load(from_parent))
    finally:  # the pipe closes when the parent ends, however it ends
        os._exit(0)


def _answer(call: bytes) -> bytes:
    try:
        function, arguments = pickle.loads(call)
        return pickle.dumps((function(*arguments), None))
    except Exception as error:
        where = f"In a worker process:\n{traceback.format_exc()}"
        error.add_note(where)
        with suppress(Exception):  # not every exception survives the journey
            answer = pickle.dumps((None, error))
            pickle.loads(answer)
            return answer
        return pickle.dumps((None, RuntimeError(where)))


def _send(message: bytes, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()
