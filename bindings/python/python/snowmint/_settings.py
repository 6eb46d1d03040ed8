"""Writes Python's values as the text that a setting is read from."""

import os
from datetime import timedelta
from numbers import Integral

from ._errors import ConfigError
from ._layout import Layout

_DURATIONS = ("term", "max_lead", "max_wait", "claim_timeout")


def as_text(name: str, value: object) -> str:
    match value:
        case str():
            return value
        case bool():
            if name == "spread":
                return str(value)
        case Integral() if name in ("node", "above", "spread"):
            return str(value)
        case int() | float() if name in _DURATIONS:
            # Only zero passes. Any other number gets the error that asks for a unit.
            return f"{value:g}"
        case timedelta() if name in _DURATIONS:
            return f"{value.total_seconds():.6f}s"
        case range() if name == "nodes":
            if value.step != 1:
                raise ConfigError(f"nodes: the range's step must be 1, not {value.step}")
            return f"{value.start}..{value.stop}"
        case os.PathLike() if name in ("store", "password_file"):
            return os.fsdecode(value)
        case Layout() if name == "layout":
            return str(value)
    # The value stays out of the message, because it may hold a password.
    raise TypeError(f"{name} cannot be of type {type(value).__name__}; every setting takes a str")
