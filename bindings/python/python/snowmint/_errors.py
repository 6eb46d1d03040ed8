"""The package's exceptions. No message holds a password."""


class SnowmintError(Exception):
    """The base of every exception that the package defines."""


class ConfigError(SnowmintError, ValueError):
    """A setting is missing or cannot be used, or the layout cannot hold a time."""


class InvalidIdError(SnowmintError, ValueError):
    """A number or a text is not an ID, or is not one of this layout."""


class StoreError(SnowmintError):
    """The store granted no node that can be used, or could not be told to take one back."""


class MintError(SnowmintError):
    """No ID was minted."""

    retry_after: float | None = None
    """The seconds to wait before trying again, or None if waiting cannot help."""


class ClosedError(MintError):
    """The generator was closed."""


class ForkError(MintError):
    """The node belongs to the parent of this forked process."""
