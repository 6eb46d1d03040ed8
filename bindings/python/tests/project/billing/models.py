from django.db import models

from snowmint.django import SnowflakeField


class Invoice(models.Model):
    created = models.DateTimeField()
    public_id = SnowflakeField()
