"""Notices the ways in which a worker ends itself without running its atexit hooks.

RQ, multiprocessing and socketserver call os._exit(), and uvicorn raises SIGTERM again once it has shut down. None of
them offers a library a hook, so those two functions are wrapped, though only in a process that leases a node.
"""

import _thread
import functools
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

_LIMIT_SECONDS = 5

# By process ID, because a forked child inherits the wrappers, but has nothing to give back until it leases.
_hooks: dict[int, Callable[[], None]] = {}


def call_before_abrupt_exit(hook: Callable[[], None]) -> None:
    _hooks[os.getpid()] = hook
    _wrap_exit()
    if "uvicorn" in sys.modules:
        _wrap_raise_signal()
    if (celery := sys.modules.get("celery.signals")) is not None:
        # Celery can kill a worker before it gets to os._exit(). Connecting anew puts this after the program's handlers.
        celery.worker_process_shutdown.disconnect(_run_hook)
        celery.worker_process_shutdown.connect(_run_hook)


@functools.cache
def _wrap_exit() -> None:
    real_exit = os._exit

    @functools.wraps(real_exit)
    def exit(status: int) -> NoReturn:
        try:
            _run_hook()
        finally:
            real_exit(status)

    os._exit = exit


@functools.cache
def _wrap_raise_signal() -> None:
    real_raise_signal = signal.raise_signal

    @functools.wraps(real_raise_signal)
    def raise_signal(number: int, /) -> None:
        try:
            # The first process of a container outlives a signal that it does not handle, and then exits normally.
            if number == signal.SIGTERM and signal.getsignal(number) == signal.SIG_DFL and os.getpid() != 1:
                _run_hook()
        finally:
            real_raise_signal(number)

    signal.raise_signal = raise_signal


def _run_hook(**_celerys_arguments: object) -> None:
    """A program may be calling os._exit() to escape a deadlock, so the hook gets a thread and a time limit."""
    if (hook := _hooks.pop(os.getpid(), None)) is None:
        return
    running = _thread.allocate_lock()
    running.acquire()

    def run() -> None:
        try:
            hook()
        finally:
            running.release()

    _thread.start_new_thread(run, ())
    running.acquire(timeout=_LIMIT_SECONDS)
