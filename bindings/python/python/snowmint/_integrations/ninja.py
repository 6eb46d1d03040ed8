"""Gives a SnowflakeField the type SnowflakeId in django-ninja's ModelSchema, and also the keys that point to it."""

from typing import Annotated, Any

from django.core.exceptions import ImproperlyConfigured
from ninja.orm import fields
from ninja.responses import NinjaJSONEncoder
from pydantic import BaseModel, BeforeValidator

from ..django import SnowflakeField
from ..pydantic import SnowflakeId

# An older release would take the registration, and ignore it.
if not hasattr(fields, "FIELD_CLASS_TYPES"):
    raise ImproperlyConfigured("this django-ninja would send IDs as numbers; run: pip install 'django-ninja>=1.8'")
fields.register_field(SnowflakeField, SnowflakeId)

# The registration does not reach a list of keys, which ninja reads from rows and always sends as it finds them.
_KeyOfRow = Annotated[SnowflakeId, BeforeValidator(lambda row: getattr(row, "pk", row))]
_link_type = fields.create_m2m_link_type
fields.create_m2m_link_type = lambda key: _KeyOfRow if key is SnowflakeId else _link_type(key)

_encode = NinjaJSONEncoder.default


def encode(self: NinjaJSONEncoder, o: Any) -> Any:
    """A view that declares no response can return a Schema, which ninja then dumps with no sign of a response."""
    return o.model_dump(context={"response_status": None}) if isinstance(o, BaseModel) else _encode(self, o)


NinjaJSONEncoder.default = encode  # type: ignore[method-assign]
