"""Has Django REST framework send IDs as strings, because JavaScript rounds a number of their size.

The framework has a table for a model's own fields, but no hook for the keys that point to them. So this wraps the
method that lists a serializer's fields. It changes only fields that hold an ID.
"""

import functools
from collections.abc import Callable
from typing import Any

from rest_framework import serializers


class IdField(serializers.IntegerField):
    """It reads a string or a number."""

    def to_representation(self, value: int) -> Any:
        return str(int(value))


@functools.cache
def send_as_strings(id_type: Any) -> None:
    serializers.ModelSerializer.serializer_field_mapping[id_type] = IdField
    for kind in (serializers.Serializer, serializers.ModelSerializer):
        kind.get_fields = _quoting_keys(kind.get_fields, id_type)  # type: ignore[method-assign]


def _quoting_keys(get_fields: Callable[[Any], dict[str, Any]], id_type: type) -> Any:
    @functools.wraps(get_fields)
    def wrapper(serializer: Any) -> dict[str, Any]:
        fields = get_fields(serializer)
        model = getattr(getattr(serializer, "Meta", None), "model", None)
        for name, field in fields.items():
            # With many=True, a child field writes each key.
            writer = getattr(field, "child_relation", field)
            column = _column_of(writer, model, (field.source or name).split("."))
            while column is not None and column.is_relation:
                column = column.target_field if column.concrete and not column.many_to_many else None
            if isinstance(column, id_type):
                writer.to_representation = _quoting(writer.to_representation)
        return fields

    return wrapper


def _column_of(field: Any, model: Any, source: list[str]) -> Any:
    """The model field whose value a serializer's field sends unchanged, if there is one."""
    if isinstance(field, serializers.ReadOnlyField):
        return _follow(model, source)
    if isinstance(field, serializers.SlugRelatedField) and field.slug_field:
        path = field.slug_field.split("__")
    elif isinstance(field, serializers.PrimaryKeyRelatedField) and field.pk_field is None:
        path = ["pk"]
    else:
        return None
    if (related := getattr(field.queryset, "model", None)) is not None:
        return _follow(related, path)
    return _follow(model, source + path)


def _follow(model: Any, path: list[str]) -> Any:
    """The model field at the end of a chain of attributes, or None."""
    field = None
    for name in path:
        if not hasattr(model, "_meta"):
            return None
        field = _attributes(model).get(name)
        model = getattr(field, "related_model", None)
    return field


def _attributes(model: Any) -> dict[str, Any]:
    meta = model._meta
    forward = [*meta.fields, *meta.many_to_many]
    return {
        "pk": meta.pk,
        **{relation.get_accessor_name(): relation for relation in meta.related_objects},
        **{name: field for field in forward for name in (field.name, field.attname)},
    }


def _quoting(represent: Callable[[Any], Any]) -> Callable[[Any], Any]:
    # Only a number is changed. A subclass of the field may send something else.
    return lambda value: str(sent) if type(sent := represent(value)) is int else sent
