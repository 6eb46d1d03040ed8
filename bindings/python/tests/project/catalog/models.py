"""Models for the tests of other libraries. They point to the manual's Order in every way."""

from django.db import models
from shop.models import Order

from snowmint.django import SnowflakeField


class Coupon(models.Model):
    """Django's own key, which must stay a number."""


class Parcel(models.Model):
    id = SnowflakeField(primary_key=True)
    order = models.ForeignKey(Order, models.CASCADE)
    also_for = models.ManyToManyField(Order, related_name="+")
    coupon = models.ForeignKey(Coupon, models.CASCADE, null=True)
    grams = models.BigIntegerField(default=5)
    label = SnowflakeField(default=None, null=True, blank=True, editable=True, unique=False)


class Receipt(models.Model):
    """Its primary key points to an ID."""

    parcel = models.OneToOneField(Parcel, models.CASCADE, primary_key=True)
