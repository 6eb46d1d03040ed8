"""What Generator.health() returns."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Health:
    """A generator's state at one moment. Times are in seconds, so dataclasses.asdict() of it can be sent as JSON."""

    ready: bool
    """Whether IDs can be minted now, or within a tick. It is also the object's truth value."""
    reason: str | None
    """Why the generator is not ready."""
    node: int | None
    """The node, which can change with a store. None if the generator is closed, suspended or could get none."""
    lead: float
    """How far the time in the IDs is ahead of the clock."""
    grant_left: float | None
    """How long minting can go on if the store stops answering now. None if no store has granted this process a node."""
    expires_in: float
    """The time until the layout runs out of ticks."""
    store_error: str | None
    """Why the grant is not being extended."""
    rollbacks: int
    """How many times calls have found that the clock had stepped back."""
    full_ticks: int
    """How many ticks calls have found full."""
    lost_nodes: int
    """How many times the generator has lost its node and had to claim again."""

    def __bool__(self) -> bool:
        return self.ready


def from_fields(fields: dict[str, Any]) -> Health:
    """A generator that has never had a node gives no figures."""
    lengths = {"lead": 0.0, "grant_left": None, "expires_in": 0.0}
    counts = {"rollbacks": 0, "full_ticks": 0, "lost_nodes": 0}
    all_fields: dict[str, Any] = {"store_error": None, **lengths, **counts, **fields}
    return Health(**all_fields)
