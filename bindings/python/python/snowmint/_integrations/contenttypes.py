"""Checks that a generic relation has room for an ID. SQLite ignores a column's width, so tests would not show it."""

from typing import Any

from django.apps import apps
from django.contrib.contenttypes.fields import GenericForeignKey, GenericRelation
from django.core import checks

from .model_fields import holds_id

_NARROW = {"IntegerField", "PositiveIntegerField", "PositiveSmallIntegerField", "SmallIntegerField"}


@checks.register(checks.Tags.models)
def check_generic_relations(**_: Any) -> list[checks.CheckMessage]:
    with_ids = {model for model in apps.get_models() if holds_id(model, ["pk"])}
    fields: list[Any] = [field for model in apps.get_models() for field in model._meta.private_fields]
    relations: list[Any] = [field for field in fields if isinstance(field, GenericRelation)]
    found = [
        _check(checks.ERROR, "snowmint.E001", relation, relation.related_model, relation.object_id_field_name)
        for relation in relations
        if relation.model in with_ids
    ]
    # A key that no relation leads to may point to any model. Not so django-taggit's, which is then unused.
    declared = {relation.related_model for relation in relations}
    found += [
        _check(checks.WARNING, "snowmint.W001", key, key.model, key.fk_field)
        for key in fields
        if with_ids and isinstance(key, GenericForeignKey)
        if key.model not in declared and key.model._meta.app_label != "taggit"
    ]
    return [message for message in found if message]


def _check(level: int, code: str, cause: Any, model: Any, name: str) -> checks.CheckMessage | None:
    if not any(field.name == name and field.get_internal_type() in _NARROW for field in model._meta.fields):
        return None
    hint = f"Write `{name} = SnowflakeField(default=None, unique=False, editable=True, db_index=True)`"
    if hasattr(model, "tag_model"):
        hint += " in `class Tagged(GenericTaggedItemBase, TaggedItemBase)`, and use `TaggableManager(through=Tagged)`"
    return checks.CheckMessage(level, f"{model._meta.label}.{name} is too narrow for an ID.", hint + ".", cause, code)
