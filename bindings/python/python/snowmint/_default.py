"""The generator behind snowmint.next_id()."""

import contextlib
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from . import _asyncio
from ._errors import ConfigError, StoreError
from ._layout import Layout, from_unix_ms, unix_micros
from ._native import Generator, RawClock, lazy_generator, set_default

# The configured generator, and then one for each for_tests() block that is open. The last is the default.
_generators: list[Generator] = []


def default_generator() -> Generator:
    """Returns the generator that next_id() uses, for its other methods. This call itself leases no node."""
    return _generators[-1]


async def next_id_async() -> int:
    """As next_id(), for asyncio. Other tasks run while it waits for a node or for an ID."""
    return await _asyncio.mint(_generators[-1])


def configure(**settings: Any) -> None:
    """Gives the default generator these settings, which are Generator's keywords. The rest come from their variables.

    It leases no node. If the default generator is in use already, it is closed, and the next call builds a new one.
    """
    earlier, _generators[:1] = _generators[:1], [lazy_generator(settings)]
    set_default(_generators[-1])
    for generator in earlier:
        # The failure is logged, and the node comes free by itself.
        with contextlib.suppress(StoreError):
            generator.close()


class ManualClock:
    """The clock that for_tests() returns. It stands still until you set its attribute now."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._node = layout, 0
        epoch, expiry = layout._raw.epoch_and_expiry_ms()
        # A year in, IDs are as long as real ones, so a test notices if JavaScript would round them.
        self._unix_ms = epoch + min(timedelta(days=365) // timedelta(milliseconds=1), (expiry - epoch) // 2)
        self._raw = RawClock(self._unix_ms)
        self._generator = self._raw.generator(layout._raw, self._node)

    @property
    def now(self) -> datetime:
        """The time that new IDs carry. Set it to any aware datetime within the layout's time."""
        return from_unix_ms(self._unix_ms)

    @now.setter
    def now(self, time: datetime) -> None:
        unix_ms = unix_micros("now", time) // 1000
        epoch, expiry = self._layout._raw.epoch_and_expiry_ms()
        if not epoch <= unix_ms < expiry:
            raise ConfigError(f"{time} is outside the layout {self._layout}")
        if unix_ms < self._unix_ms:
            # A generator's IDs only rise, so an earlier time needs another node.
            raw = RawClock(unix_ms)
            generator = raw.generator(self._layout._raw, self._node + 1)
            self._raw, self._node = raw, self._node + 1
            _generators[:] = [generator if each is self._generator else each for each in _generators]
            self._generator = generator
            set_default(_generators[-1])
        self._unix_ms = unix_ms
        self._raw.set(unix_ms)


@contextlib.contextmanager
def for_tests() -> Iterator[ManualClock]:
    """Replaces the default generator within a with block, and returns the clock of the replacement.

    The replacement has the configured layout, needs no store and never waits. It mints the same IDs in every block, so
    never use it in production.
    """
    clock = ManualClock(_generators[0].layout)
    _generators.append(clock._generator)
    set_default(_generators[-1])
    try:
        yield clock
    finally:
        _generators.remove(clock._generator)
        set_default(_generators[-1])
