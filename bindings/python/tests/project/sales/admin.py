from django.contrib import admin
from shop.models import Order

from sales.models import Line


class Lines(admin.TabularInline):
    model = Line


admin.site.register(Order, inlines=[Lines], list_display=["id", "item"], search_fields=["id"])
