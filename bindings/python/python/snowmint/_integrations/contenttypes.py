"""Checks that a generic relation keeps an ID exact. SQLite ignores a column's width, so tests would not show it."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.contrib.contenttypes.fields import GenericForeignKey, GenericRelation
from django.core import checks
from django.db import models

from .model_fields import holds_id


@checks.register(checks.Tags.models)
def check_generic_relations(**_: Any) -> list[checks.CheckMessage]:
    with_ids = {model for model in apps.get_models() if holds_id(model, ["pk"])}
    fields: list[Any] = [field for model in apps.get_models() for field in model._meta.private_fields]
    relations: list[Any] = [field for field in fields if isinstance(field, GenericRelation)]
    messages: list[checks.CheckMessage] = []
    for relation in relations:
        if relation.model in with_ids:
            messages += _check(relation.related_model, relation.object_id_field_name, relation, is_certain=True)
    # A key that no relation leads to may point to any model. But django-taggit's is then unused.
    declared = {relation.related_model for relation in relations}
    for key in fields if with_ids else []:
        if isinstance(key, GenericForeignKey) and key.model not in declared and key.model._meta.app_label != "taggit":
            messages += _check(key.model, key.fk_field, key, is_certain=False)
    return messages


def _check(model: Any, name: str, cause: Any, is_certain: bool) -> Iterator[checks.CheckMessage]:
    column = next((field for field in model._meta.fields if field.name == name), None)
    if not isinstance(column, models.IntegerField) or holds_id(model, [name]):
        return
    hint = f"Write `{name} = SnowflakeField(default=None, unique=False, editable=True, db_index=True)`"
    if hasattr(model, "tag_model"):
        hint += " in `class Tagged(GenericTaggedItemBase, TaggedItemBase)`, and use `TaggableManager(through=Tagged)`"
    if isinstance(column, models.BigIntegerField):
        yield checks.Warning(f"{column} would be sent as a number, which may be rounded.", hint, cause, "snowmint.W002")
    else:
        kind, code = (checks.Error, "snowmint.E001") if is_certain else (checks.Warning, "snowmint.W001")
        yield kind(f"{column} is too narrow for an ID.", hint, cause, code)
