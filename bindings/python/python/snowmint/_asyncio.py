"""Minting on an event loop. asyncio is slow to import, so it is left until a program uses it."""

import itertools
import sys

from ._native import AsyncCall, Generator

# A task that never has to wait still lets the others run once in this many IDs.
_IDS_PER_TURN = 256
_calls = itertools.count(1)


async def mint(generator: Generator) -> int:
    import asyncio

    if next(_calls) % _IDS_PER_TURN == 0:
        await asyncio.sleep(0)
    call = AsyncCall()
    while isinstance(step := call.step(generator), float):
        await asyncio.sleep(step)
    return step


def runs_a_loop() -> bool:
    # Another thread may be in the middle of importing it.
    running_loop = getattr(sys.modules.get("asyncio"), "_get_running_loop", None)
    return running_loop is not None and running_loop() is not None
