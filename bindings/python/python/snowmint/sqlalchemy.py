"""A column type for SQLAlchemy."""

from typing import Any

from sqlalchemy import BigInteger, Column, Dialect, TypeDecorator, event

from ._integrations import activate_with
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


@event.listens_for(Column, "after_parent_attach")
def _rule_out_serial(column: Column[Any], _table: object) -> None:
    """SQLAlchemy makes no BIGSERIAL of a key that has a default. But Alembic's migrations leave the default out."""
    if isinstance(column.type, SnowflakeType) and column.primary_key and column.default is not None:
        column.autoincrement = False


activate_with(alembic="alembic.autogenerate")
