"""Has django-import-export write IDs as text, because a spreadsheet keeps only 15 digits of a number.

Its table of widgets sees a SnowflakeField as any bigint, and does not cover a field that a resource declares. So this
adapts the widgets of each new resource, which has copies of its own.
"""

from typing import Any

from import_export.resources import ModelResource

from .model_fields import holds_id

_initialise = ModelResource.__init__


def initialise(self: Any, *arguments: Any, **options: Any) -> None:
    _initialise(self, *arguments, **options)
    for field in self.fields.values():
        widget, path = field.widget, (field.attribute or "").split("__")
        # A relation's widget names a field of the other model, unless it is given the key itself.
        if isinstance(getattr(widget, "field", None), str) and not getattr(widget, "key_is_id", False):
            path += widget.field.split("__")
        if holds_id(self._meta.model, path) and not getattr(widget, "use_natural_foreign_keys", False):
            _keep_exact(widget)


def _keep_exact(widget: Any) -> None:
    render, clean = widget.render, widget.clean

    def render_as_text(*arguments: Any, **options: Any) -> Any:
        return str(cell) if type(cell := render(*arguments, **options)) is int else cell

    def clean_if_exact(value: Any, *arguments: Any, **options: Any) -> Any:
        # A rounded ID may be that of another row, which the import would overwrite. In a CSV it reads 1.32272E+17.
        if (isinstance(value, float) and value >= 1e15) or (isinstance(value, str) and "E+" in value.upper()):
            raise ValueError(f"{value} has lost the last digits of an ID; export again, and keep the column as text")
        return clean(value, *arguments, **options)

    widget.render, widget.clean = render_as_text, clean_if_exact


ModelResource.__init__ = initialise
