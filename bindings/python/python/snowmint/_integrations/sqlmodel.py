"""Gives a SnowflakeId in a table of SQLModel the column type SnowflakeType. As an int, it would get 32 bits."""

import contextlib
from typing import Any, get_args

from sqlalchemy import Integer, event
from sqlalchemy.exc import NoReferenceError
from sqlmodel.main import SQLModel

from .._errors import ConfigError
from ..pydantic import _AS_STRING
from ..sqlalchemy import SnowflakeType


@event.listens_for(SQLModel, "after_mapper_constructed", propagate=True)
def widen_columns(mapper: Any, model: type[SQLModel]) -> None:
    for name, field in model.model_fields.items():
        column = mapper.columns.get(name)
        if column is not None and type(column.type) is Integer and _is_id(field.rebuild_annotation()):
            column.type = SnowflakeType()


@event.listens_for(SQLModel, "mapper_configured", propagate=True)
def refuse_plain_keys(mapper: Any, model: type[SQLModel]) -> None:
    """It runs at the first use of a model. All tables are known by then, but it is too late to change a field."""
    for name, field in model.model_fields.items():
        column = mapper.columns.get(name)
        if column is not None and isinstance(column.type, Integer) and not _is_id(field.rebuild_annotation()):
            # The other table need not be declared in this program.
            with contextlib.suppress(NoReferenceError):
                if any(isinstance(key.column.type, SnowflakeType) for key in column.foreign_keys):
                    raise ConfigError(f"{model.__name__}.{name} points to an ID, so write `{name}: SnowflakeId`")


def _is_id(annotation: Any) -> bool:
    return annotation is _AS_STRING or any(map(_is_id, get_args(annotation)))
