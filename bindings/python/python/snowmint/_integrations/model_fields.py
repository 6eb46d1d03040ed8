"""Finds out whether an attribute of a Django model is an ID, or a key that points to one."""

from typing import Any

from ..django import SnowflakeField


def holds_id(model: Any, path: list[str]) -> bool:
    """The path is a chain of attributes, such as ["order", "pk"]."""
    field = None
    for name in path:
        if not hasattr(model, "_meta"):
            return False
        field = _attributes(model).get(name)
        model = getattr(field, "related_model", None)
    while field is not None and field.is_relation:
        field = field.target_field if field.concrete and not field.many_to_many else None
    return isinstance(field, SnowflakeField)


def _attributes(model: Any) -> dict[str, Any]:
    meta = model._meta
    forward = [*meta.fields, *meta.many_to_many]
    return {
        "pk": meta.pk,
        **{relation.get_accessor_name(): relation for relation in meta.related_objects},
        **{name: field for field in forward for name in (field.name, field.attname)},
    }
