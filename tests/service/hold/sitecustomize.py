"""Python runs this in the processes that a test holds, so that it can catch a study midway on any machine.

Once a study has logged finished shifts, it stands still for as long as the file that HOLD names exists.
"""

import os
import signal
import time
from pathlib import Path

import structlog

_write = structlog.WriteLogger.info


def _write_and_hold(logger, line):
    _write(logger, line)
    while '"shifts finished"' in line and Path(os.environ["HOLD"]).exists():
        time.sleep(0.1)


structlog.WriteLogger.info = _write_and_hold
signal.signal(signal.SIGINT, signal.default_int_handler)  # tests that run as a background job hand down "ignore"
