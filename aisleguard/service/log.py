"""The service's events, on standard error."""

import sys

import structlog

from aisleguard.study.runner.events import json_logger

log = json_logger(structlog.WriteLogger(sys.stderr))
