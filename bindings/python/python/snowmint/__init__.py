"""64-bit Snowflake IDs that do not repeat across forks, restarts, clock steps and fleets.

Make one Generator for the process, on a store that all your processes share, and call its next_id(). IDs are plain
ints. A Layout decodes them, and a Mask hides their time.
"""

from ._errors import ClosedError, ConfigError, ForkError, InvalidIdError, MintError, SnowmintError, StoreError
from ._exit import install_hooks as _install_hooks
from ._health import Health
from ._layout import Layout, Parts
from ._native import Generator, Mask, from_base32, from_base62, from_decimal, from_hex, to_base32, to_base62, to_hex

# The compiled module calls this one. Loading it now keeps an import from being under way when another thread forks.
from . import _settings  # noqa: F401  # isort: skip

__all__ = [
    "ClosedError",
    "ConfigError",
    "ForkError",
    "Generator",
    "Health",
    "InvalidIdError",
    "Layout",
    "Mask",
    "MintError",
    "Parts",
    "SnowmintError",
    "StoreError",
    "from_base32",
    "from_base62",
    "from_decimal",
    "from_hex",
    "to_base32",
    "to_base62",
    "to_hex",
]

_install_hooks()
