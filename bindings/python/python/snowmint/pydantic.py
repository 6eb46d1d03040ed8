"""A type for pydantic's models, and so for FastAPI."""

from typing import Annotated

from pydantic import BeforeValidator, Field, PlainSerializer, WithJsonSchema

from ._native import from_decimal

__all__ = ["SnowflakeId"]


def _read_text(value: object) -> object:
    return from_decimal(value) if isinstance(value, str) else value


SnowflakeId = Annotated[
    int,
    # Being strict refuses a float, which has lost its last digits.
    Field(strict=True, ge=0, lt=2**63),
    BeforeValidator(_read_text),
    PlainSerializer(str, return_type=str, when_used="json"),
    WithJsonSchema({"type": "string", "pattern": "^[0-9]{1,19}$"}),
]
"""An int in Python and a string in JSON. It reads either, but no bool and no float."""
