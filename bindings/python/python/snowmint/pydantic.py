"""A type for pydantic's models, and so for FastAPI, django-ninja and SQLModel."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainSerializer, SerializationInfo, WithJsonSchema

from ._integrations import activate_with
from ._native import from_decimal

__all__ = ["SnowflakeId"]


def _read_text(value: object) -> object:
    return from_decimal(value) if isinstance(value, str) else value


def _write(id: Any, info: SerializationInfo) -> Any:
    # django-ninja dumps a response in Python's mode, with this key in the context, and then writes the JSON itself.
    is_response = isinstance(context := getattr(info, "context", None), dict) and "response_status" in context
    return str(id) if info.mode_is_json() or is_response else id


_AS_STRING = PlainSerializer(_write, when_used="unless-none")

SnowflakeId = Annotated[
    int,
    # Being strict refuses a float, which has lost its last digits.
    Field(strict=True, ge=0, lt=2**63),
    BeforeValidator(_read_text),
    _AS_STRING,
    WithJsonSchema({"type": "string", "pattern": "^[0-9]{1,19}$"}),
]
"""An int in Python and a string in JSON. It reads either, but no bool and no float."""

activate_with(ninja="ninja.orm.fields", sqlmodel="sqlmodel.main")
