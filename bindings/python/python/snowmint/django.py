"""A model field for Django."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.db import models

from . import next_id
from ._integrations import activate_with

__all__ = ["SnowflakeField"]

if TYPE_CHECKING:
    _BigIntegerField = models.BigIntegerField[Any, int]
else:
    _BigIntegerField = models.BigIntegerField


class SnowflakeField(_BigIntegerField):
    """A bigint that gets its value from snowmint.next_id(). Unless you say otherwise it is unique, and not editable.

    Libraries for APIs and exports send it as a string, and also the keys that point to it.
    """

    description = "Snowflake ID"

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **_usual_options(options.get("primary_key", False)) | options)

    def deconstruct(self) -> tuple[str, str, Sequence[Any], dict[str, Any]]:
        name, path, arguments, options = super().deconstruct()
        # Django has left out the options that equal its own defaults, which are not this field's.
        djangos = {"default": models.NOT_PROVIDED, "editable": True, "unique": False}
        for option, usual in _usual_options(self.primary_key).items():
            if options.setdefault(option, djangos[option]) == usual:
                del options[option]
        return name, path, arguments, options

    def get_default(self) -> Any:
        return None if self._mints_on_save() else super().get_default()

    def get_pk_value_on_save(self, instance: models.Model) -> Any:
        return super().get_default()

    def pre_save(self, model_instance: models.Model, add: bool) -> Any:
        if add and self._mints_on_save() and getattr(model_instance, self.attname) is None:
            setattr(model_instance, self.attname, next_id())
        return super().pre_save(model_instance, add)

    def _mints_on_save(self) -> bool:
        """Django's checks make an instance of the user model, and they must work with no store."""
        return self.default is next_id and hasattr(getattr(self, "model", None), "USERNAME_FIELD")


def _usual_options(is_primary_key: bool) -> dict[str, Any]:
    # A migration that adds a field gives all rows the same value. Being unique turns that into an error.
    return {"default": next_id, "editable": False, "unique": not is_primary_key}


activate_with(
    contenttypes="django.contrib.contenttypes.fields",
    drf_spectacular="drf_spectacular.openapi",
    graphene="graphene_django.converter",
    import_export="import_export.resources",
    ninja="ninja.orm.fields",
    rest_framework="rest_framework.serializers",
    strawberry="strawberry_django.fields.types",
)
