"""64-bit Snowflake IDs that do not repeat across forks, restarts, clock steps and fleets.

Set SNOWMINT_STORE to a store that all your processes share, and call next_id(). IDs are plain ints. A Layout decodes
them, and a Mask hides their time. The modules django, pydantic and sqlalchemy have types for those frameworks.
"""

from ._backfill import Backfill
from ._default import ManualClock, configure, default_generator, for_tests, next_id_async
from ._errors import ClosedError, ConfigError, ForkError, InvalidIdError, MintError, SnowmintError, StoreError
from ._health import Health
from ._layout import Layout, Parts
from ._lifecycle import install_hooks as _install_hooks
from ._native import (
    Generator,
    Mask,
    from_base32,
    from_base62,
    from_decimal,
    from_hex,
    next_id,
    to_base32,
    to_base62,
    to_hex,
)

# The compiled module calls this one. Loading it now keeps an import from being under way when another thread forks.
from . import _settings  # noqa: F401  # isort: skip

__all__ = [
    "Backfill",
    "ClosedError",
    "ConfigError",
    "ForkError",
    "Generator",
    "Health",
    "InvalidIdError",
    "Layout",
    "ManualClock",
    "Mask",
    "MintError",
    "Parts",
    "SnowmintError",
    "StoreError",
    "configure",
    "default_generator",
    "for_tests",
    "from_base32",
    "from_base62",
    "from_decimal",
    "from_hex",
    "next_id",
    "next_id_async",
    "to_base32",
    "to_base62",
    "to_hex",
]

# Django's migrations and pickle name a function by its module, and that name has to last.
next_id.__module__ = __name__
configure()
_install_hooks()
