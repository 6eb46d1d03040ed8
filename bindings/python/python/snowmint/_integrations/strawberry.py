"""Gives a SnowflakeField GraphQL's type ID in strawberry, as Django's own keys have. An ID is sent as a string."""

import strawberry
from strawberry_django.fields.types import field_type_map

from ..django import SnowflakeField

field_type_map[SnowflakeField] = strawberry.ID
