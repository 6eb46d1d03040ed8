"""IDs for rows that were made in the past."""

from collections.abc import Iterable
from datetime import datetime
from typing import SupportsIndex

from ._errors import ConfigError
from ._layout import Layout, from_unix_ms, unix_micros
from ._native import RawBackfill


class Backfill:
    """Gives old rows IDs that carry their true times, in any order. The same calls always give the same IDs.

    It works on nodes that you set aside for it. No generator and no other Backfill may use them, and nothing checks
    that. It records nothing, so tell a second run the IDs of the first with exclude().
    """

    def __init__(self, layout: Layout | str, nodes: range) -> None:
        if not isinstance(layout, Layout | str):
            raise TypeError(f"layout must be a Layout or a str, not {type(layout).__name__}")
        if not isinstance(nodes, range):
            raise TypeError(f"nodes must be a range, not {type(nodes).__name__}")
        if nodes.step != 1 or not all(0 <= end < 2**64 for end in (nodes.start, nodes.stop)):
            raise ConfigError(f"nodes must be a range of the layout's nodes with a step of 1, not {nodes}")
        self._raw = RawBackfill(Layout(str(layout))._raw, nodes.start, nodes.stop)

    def id_at(self, time: datetime) -> int:
        """Returns a new ID in the tick that holds this time, which must be aware.

        Raises ConfigError if the time is outside the layout, and MintError if its tick is full on every node.
        """
        unix_ms = unix_micros("time", time) // 1000
        if time < from_unix_ms(0):
            raise ConfigError(f"{time} is before 1970, which no layout can hold")
        return self._raw.id_at(unix_ms)

    def exclude(self, ids: Iterable[SupportsIndex]) -> None:
        """Names IDs that exist already, so that none of them is given out. Those of other nodes cost no memory."""
        for id in ids:
            self._raw.exclude(id)
