"""From IDs to times, and from times to IDs."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import SupportsIndex

from ._native import RawLayout

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


@dataclass(frozen=True, kw_only=True)
class Parts:
    """An ID taken apart by Layout.decode()."""

    unix_ms: int
    """The start of the ID's tick, in milliseconds since 1970."""
    node: int
    """All parts of the node, read together from the top bit down."""
    node_parts: dict[str, int] = field(hash=False)
    """Each part of the node by its name, such as "worker"."""
    sequence: int
    """The ID's number within its tick."""
    spare: int
    """The value of the spare bits, or zero if the layout has none."""

    @property
    def time(self) -> datetime:
        """The start of the ID's tick, as an aware datetime in UTC."""
        return from_unix_ms(self.unix_ms)


class Layout:
    """What the bits of an ID mean. Give a preset's name, such as "twitter", or a layout's text."""

    def __init__(self, text: str) -> None:
        self._raw = RawLayout(text)
        self._node_part_names = self._raw.node_part_names()

    def decode(self, id: SupportsIndex) -> Parts:
        """Takes an ID apart. Raises InvalidIdError if it is negative, or has more bits than the layout."""
        unix_ms, node, sequence, spare, *values = self._raw.decode(id)
        node_parts = dict(zip(self._node_part_names, values, strict=True))
        return Parts(unix_ms=unix_ms, node=node, node_parts=node_parts, sequence=sequence, spare=spare)

    def bounds(self, start: datetime | None = None, end: datetime | None = None) -> tuple[int, int] | None:
        """Returns the first and the last ID that any node can mint from start up to, but not including, end.

        Both times must be aware. A tick that is partly in the range counts whole. The result is None if the range is
        empty, or lies outside the layout's time.
        """
        ends = self._raw.bounds(
            None if start is None else unix_micros("start", start), None if end is None else unix_micros("end", end)
        )
        return (ends[0], ends[1]) if ends else None

    def __str__(self) -> str:
        return str(self._raw)

    def __repr__(self) -> str:
        return f"Layout({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return str(self) == str(other) if isinstance(other, Layout) else NotImplemented

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> tuple[type["Layout"], tuple[str]]:
        return Layout, (str(self),)


def from_unix_ms(unix_ms: int) -> datetime:
    return _UNIX_EPOCH + timedelta(milliseconds=unix_ms)


def unix_micros(name: str, time: datetime) -> int:
    if not isinstance(time, datetime):
        raise TypeError(f"{name} must be a datetime, not {type(time).__name__}")
    if time.utcoffset() is None:
        raise ValueError(f"{name} has no time zone; give it tzinfo=timezone.utc, or call astimezone() on a local time")
    # No layout starts before 1970.
    return max(0, (time - _UNIX_EPOCH) // timedelta(microseconds=1))
