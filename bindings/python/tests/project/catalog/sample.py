"""Importing this sets Django up, on the database of DATABASE_URL or in memory, and saves a few rows."""

import json
import os
from urllib.parse import urlsplit

import django
import jsonschema
from django.conf import settings
from django.core.management import call_command

import snowmint

database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
if (url := urlsplit(os.environ.get("DATABASE_URL", ""))).port:
    database = {"ENGINE": "django.db.backends.postgresql", "NAME": url.path[1:], "USER": url.username}
    database |= {"HOST": url.hostname, "PORT": url.port}
settings.configure(
    ALLOWED_HOSTS=["*"],
    DATABASES={"default": database},
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    INSTALLED_APPS=["django.contrib.contenttypes", "shop", "catalog", *os.environ.get("MORE_APPS", "").split()],
    MIGRATION_MODULES=dict.fromkeys(["catalog", "contenttypes", "shop", "taggit"]),
    REST_FRAMEWORK={"UNAUTHENTICATED_USER": None, "DEFAULT_AUTHENTICATION_CLASSES": []},
    ROOT_URLCONF="__main__",
    SECRET_KEY="for tests",
)
django.setup()
call_command("migrate", "--run-syncdb", verbosity=0)
snowmint.configure(store="ids")

from shop.models import Order  # noqa: E402

from catalog.models import Coupon, Parcel, Receipt  # noqa: E402

# These differ only in digits that a float would lose.
tea, jam = (Order.objects.create(id=132271570944000001 + n, item=item) for n, item in enumerate(["tea", "jam"]))
parcel = Parcel.objects.create(id=132271570944000003, order=jam, coupon=Coupon.objects.create(), label=2**53 + 1)
parcel.also_for.add(tea)
Receipt.objects.create(parcel=parcel)

SENT = {
    "id": "132271570944000003",
    "order": "132271570944000002",
    "also_for": ["132271570944000001"],
    "coupon": 1,
    "grams": 5,
    "label": "9007199254740993",
}
"""The parcel as JSON must have it."""


def checked_get(client, document, route, url):
    """Gets a URL, checks that the route of an OpenAPI document describes the answer, and returns the answer."""
    response = client.get(url)
    assert response.status_code == 200, response.content
    sent = json.loads(response.content)
    operation = json.loads(json.dumps(document["paths"][route]["get"], default=str))
    schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
    validator = jsonschema.Draft202012Validator({**schema, "components": document["components"]})
    validator.validate(sent)
    for name, value in sent.items():
        if value in SENT.values() and not isinstance(value, int):
            as_numbers = [int(id) for id in value] if isinstance(value, list) else int(value)
            assert not validator.is_valid({**sent, name: as_numbers}), f"the schema allows a number as {name}"
    return sent
