"""A column type for SQLAlchemy."""

from sqlalchemy import BigInteger, Dialect, TypeDecorator

from ._native import from_decimal

__all__ = ["SnowflakeType"]


class SnowflakeType(TypeDecorator[int]):
    """A BIGINT that also takes an ID as a decimal string, as it comes from JSON or a URL, and refuses a float."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: int | str | None, dialect: Dialect) -> int | None:
        if isinstance(value, float):
            raise TypeError("an ID must be an int; a float loses its last digits")
        return from_decimal(value) if isinstance(value, str) else value

    @property
    def python_type(self) -> type[int]:
        return int
