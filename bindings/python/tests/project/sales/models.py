from django.contrib.auth.models import AbstractUser
from django.db import models
from shop.models import Order

from snowmint.django import SnowflakeField


class User(AbstractUser):
    id = SnowflakeField(primary_key=True)
    public_id = SnowflakeField()


class Line(models.Model):
    id = SnowflakeField(primary_key=True)
    order = models.ForeignKey(Order, models.CASCADE)
    count = models.BigIntegerField(default=1)


class Gift(Line):
    """Its primary key is a key that points to an ID, and it points to IDs in every other way."""

    buyer = models.ForeignKey(User, models.CASCADE, to_field="public_id", null=True, related_name="+")
    receivers = models.ManyToManyField(User)
    group = models.ForeignKey("auth.Group", models.CASCADE, null=True)
    discord_id = SnowflakeField(default=None, null=True, editable=True, unique=False)
