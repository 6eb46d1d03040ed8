"""Keeps track of the open generators, so that their nodes go back at an exit and before a snapshot.

The compiled module calls the functions whose names start with on_. In a forked child, closing or suspending touches
only a node that the child leased.
"""

import atexit
import contextlib
import os
import sys
import warnings
import weakref

from . import _log, _native
from ._errors import SnowmintError, StoreError
from ._native import Generator

_open: set[weakref.ref[Generator]] = set()


def install_hooks() -> None:
    # Hooks run in reverse order, so those that the program registers after its imports can still mint.
    atexit.register(_close_all)
    if sys.platform == "linux":
        os.register_at_fork(after_in_child=_native.drop_inherited_names)
    try:
        # AWS Lambda's runtime has this module. It too runs the last hook first before a snapshot.
        import snapshot_restore_py as lambda_hooks
    except ImportError:
        return
    lambda_hooks.register_before_snapshot(_suspend_all)
    lambda_hooks.register_after_restore(_resume_all)


def on_created(generator: Generator) -> None:
    # The callback runs inside compiled code, so it must not be Python code.
    _open.add(weakref.ref(generator, _open.discard))


def on_first_claim(generator: Generator) -> None:
    """The generator has begun its first claim on a store in this process."""
    reference = weakref.ref(generator)
    # A reference keeps its first hash, but cannot make one after the generator has gone.
    hash(reference)
    _log.flush_while(lambda: reference in _open)
    if (celery := sys.modules.get("celery.signals")) is not None:
        # Celery's workers run no atexit hooks. Connecting anew puts this after the program's handlers.
        celery.worker_process_shutdown.disconnect(_close_all)
        celery.worker_process_shutdown.connect(_close_all)


def on_closed(generator: Generator) -> None:
    _open.discard(weakref.ref(generator))
    _log.flush()


def _generators() -> list[Generator]:
    return [generator for reference in _open.copy() if (generator := reference()) is not None]


def _close_all(**_celerys_arguments: object) -> None:
    for generator in _generators():
        try:
            generator.close()
        except SnowmintError as error:
            warnings.warn(f"the IDs are good, but the node was not given back: {error}", RuntimeWarning, stacklevel=1)
    _log.flush()


def _suspend_all() -> None:
    # A directory, or a node with no store, raises ConfigError. That stops a snapshot whose copies would repeat IDs.
    for generator in _generators():
        _native.refuse_directory(generator)
        # It is suspended all the same, and the failure is logged.
        with contextlib.suppress(StoreError):
            generator.suspend()


def _resume_all() -> None:
    # Each gets its node at its next call, so that an outage cannot fail the restore.
    for generator in _generators():
        _native.resume_at_next_call(generator)
