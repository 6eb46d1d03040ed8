"""Hands the compiled module's log to the logger "snowmint"."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable

from ._native import next_log_line

_INTERVAL_SECONDS = 0.25
# In an outage, each call of a process that has no node makes a claim, and all fail with the same line.
_REPEAT_SECONDS = 10

_last_line: tuple[int, str] | None = None
_last_time = 0.0


def flush() -> None:
    global _last_line, _last_time
    while (line := next_log_line()) is not None:
        if line[0] >= logging.WARNING and line == _last_line and time.monotonic() < _last_time + _REPEAT_SECONDS:
            continue
        _last_line, _last_time = line, time.monotonic()
        # The logger is made this late so that dictConfig() does not disable it, as it does all that exist already.
        logging.getLogger("snowmint").log(*line)


def flush_while(is_wanted: Callable[[], bool]) -> None:
    """Flushes on a thread. It polls, since under gevent it is a greenlet, which must not block in compiled code."""

    def poll() -> None:
        while is_wanted():
            time.sleep(_INTERVAL_SECONDS)
            flush()

    # With no thread to spare, the lines wait for the next claim or close.
    with contextlib.suppress(RuntimeError):
        threading.Thread(target=poll, name="snowmint-log", daemon=True).start()
