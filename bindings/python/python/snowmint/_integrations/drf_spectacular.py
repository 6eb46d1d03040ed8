"""Has drf-spectacular call an ID in a URL a string, so that a generated client does not round it.

It takes the types in a body from the serializer. But it calls <int:pk> and a filter's number integers, with no hook.
"""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import get_view_model

from ..django import SnowflakeField
from .model_fields import holds_id

_get_operation = AutoSchema.get_operation


def get_operation(self: Any, *arguments: Any, **options: Any) -> Any:
    operation = _get_operation(self, *arguments, **options)
    for parameter in (operation or {}).get("parameters", []):
        schema = parameter.get("schema", {})
        schema = schema.get("items", schema)
        if schema.get("type") == "integer" and _names_id(self.view, parameter["name"]):
            schema["type"] = "string"
    return operation


def _names_id(view: Any, name: str) -> bool:
    if name == getattr(view, "lookup_url_kwarg", None):
        name = view.lookup_field
    # A nested router writes order_pk, and a filter may end with a lookup, as id__in does.
    path = name.removesuffix("_pk").split("__")
    if path[-1] in SnowflakeField.get_class_lookups():
        path.pop()
    return holds_id(get_view_model(view, emit_warnings=False), path)  # type: ignore[no-untyped-call]


AutoSchema.get_operation = get_operation  # type: ignore[method-assign]
