"""Has Django REST framework send IDs as strings, because JavaScript rounds a number of their size.

The framework has a table for a model's own fields, but no hook for the keys that point to them. So this wraps the
method that lists a serializer's fields. It changes only fields that hold an ID.
"""

import functools
from collections.abc import Callable
from typing import Any

from rest_framework import serializers

from ..django import SnowflakeField
from .model_fields import holds_id


class IdField(serializers.CharField):
    """It reads a string or a number. It is a CharField because schema generators go by a field's class."""

    def __init__(self, *, min_value: Any = None, max_value: Any = None, **options: Any) -> None:
        super().__init__(**options)
        self._number = serializers.IntegerField(min_value=min_value, max_value=max_value)

    def to_internal_value(self, data: Any) -> Any:
        return self._number.run_validation(data)


def _quoting_keys(get_fields: Callable[[Any], dict[str, Any]]) -> Any:
    @functools.wraps(get_fields)
    def wrapper(serializer: Any) -> dict[str, Any]:
        fields = get_fields(serializer)
        model = getattr(getattr(serializer, "Meta", None), "model", None)
        for name, field in fields.items():
            # With many=True, a child field writes each key.
            writer = getattr(field, "child_relation", field)
            if _sends_id(writer, model, (field.source or name).split(".")):
                writer.to_representation = _quoting(writer.to_representation)
        return fields

    return wrapper


def _sends_id(field: Any, model: Any, source: list[str]) -> bool:
    if isinstance(field, serializers.ReadOnlyField):
        return holds_id(model, source)
    if isinstance(field, serializers.SlugRelatedField) and field.slug_field:
        path = field.slug_field.split("__")
    elif isinstance(field, serializers.PrimaryKeyRelatedField) and field.pk_field is None:
        path = ["pk"]
    else:
        return False
    if (related := getattr(field.queryset, "model", None)) is not None:
        return holds_id(related, path)
    return holds_id(model, source + path)


def _quoting(represent: Callable[[Any], Any]) -> Callable[[Any], Any]:
    # Only a number is changed. A subclass of the field may send something else.
    return lambda value: str(sent) if type(sent := represent(value)) is int else sent


serializers.ModelSerializer.serializer_field_mapping[SnowflakeField] = IdField
for _kind in (serializers.Serializer, serializers.ModelSerializer):
    _kind.get_fields = _quoting_keys(_kind.get_fields)  # type: ignore[method-assign]
