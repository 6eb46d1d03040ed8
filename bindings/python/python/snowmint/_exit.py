"""Gives nodes back when the process ends. In a forked child, closing touches only a node that the child leased."""

import atexit
import multiprocessing.util
import threading
import warnings
import weakref

from ._errors import SnowmintError
from ._native import Generator

_generators: weakref.WeakSet[Generator] = weakref.WeakSet()


def close_at_exit(generator: Generator) -> None:
    _generators.add(generator)


def install_hooks() -> None:
    # Hooks run in reverse order, so those that the program registers after its imports can still mint.
    atexit.register(_close_all)
    # A forked child of multiprocessing skips that hook. It runs finalizers, but forgets its parent's as it starts.
    multiprocessing.util.register_after_fork(_generators, _add_finalizer)
    if multiprocessing.parent_process() is not None:
        _add_finalizer(None)


def _add_finalizer(_: object) -> None:
    multiprocessing.util.Finalize(None, _close_unless_threads_remain, exitpriority=-1000)


def _close_unless_threads_remain() -> None:
    # Finalizers can run before the child waits for its threads, which may still need IDs.
    if all(thread.daemon or thread is threading.current_thread() for thread in threading.enumerate()):
        _close_all()


def _close_all() -> None:
    for generator in list(_generators):
        try:
            generator.close()
        except SnowmintError as error:
            warnings.warn(f"the IDs are good, but the node was not given back: {error}", RuntimeWarning, stacklevel=1)
