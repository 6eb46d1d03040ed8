"""Gives a SnowflakeField GraphQL's type ID in graphene-django, as Django's own keys have. An ID is sent as a string."""

from graphene_django.converter import convert_django_field, convert_field_to_id

from ..django import SnowflakeField

convert_django_field.register(SnowflakeField, convert_field_to_id)
