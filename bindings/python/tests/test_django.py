"""The project in tests/project, whose Order and data migration come from the manual."""

import json
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from support import Service, get, gunicorn, request, run_module, run_program

SET_UP = """
        import django, json
        from django.core.management import call_command
        django.setup()
        call_command("makemigrations", "sales", "shop")
        from sales.models import Gift, Line, User
        from shop.models import Order
"""
MIGRATED = f"""{SET_UP}
        call_command("migrate")
"""


@pytest.fixture(autouse=True)
def project(shop, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "shop.settings")


def test_management_commands_need_no_store():
    run_program(f"""{MIGRATED}
        call_command("check")
        call_command("collectstatic", "--no-input")
        call_command("makemigrations", "--check")
        assert "SNOWMINT_STORE" in str(raised(snowmint.ConfigError, Order))
        assert "SNOWMINT_STORE" in str(raised(snowmint.ConfigError, User(username="ann").save))
    """)
    written = Path("shop/migrations/0001_initial.py").read_text()
    assert "snowmint.django.SnowflakeField(primary_key=True, serialize=False)" in written


def test_the_field_keeps_its_options_and_the_function_its_name_in_a_migration():
    run_program("""
        from django.db.migrations.writer import MigrationWriter
        from django.db.models import NOT_PROVIDED
        from snowmint.django import SnowflakeField
        for options in ({}, {"editable": True, "unique": False}, {"default": NOT_PROVIDED}, {"default": None}):
            assert SnowflakeField(**options).clone().deconstruct()[3] == options
        assert MigrationWriter.serialize(snowmint.next_id) == ("snowmint.next_id", {"import snowmint"})
    """)


def test_models_and_the_admin(monkeypatch):
    monkeypatch.setenv("SNOWMINT_STORE", "ids")
    run_program(f"""{MIGRATED}
        before = snowmint.next_id()
        orders = [Order(item="jam") for _ in range(99)]
        lines = [Line(order=order) for order in orders]
        Order.objects.bulk_create(orders)
        Line.objects.bulk_create(lines)
        saved = list(Line.objects.order_by("id").values_list("order__id", flat=True))
        assert saved == [order.id for order in orders] and before < saved[0] < saved[98] < snowmint.next_id()

        User.objects.bulk_create([User(username="bob"), User(username="cy")])
        ann = User.objects.create_superuser("ann")
        ids = {{id for pair in User.objects.values_list("id", "public_id") for id in pair}}
        assert len(ids) == 6 and min(ids) > before and {{ann.id, ann.public_id}} < ids

        from django.test import Client
        client = Client()
        client.force_login(ann)
        assert client.get("/admin/shop/order/add/").status_code == 200
        form = {{"item": "tea", "line_set-TOTAL_FORMS": 2, "line_set-INITIAL_FORMS": 0}}
        form |= {{"line_set-0-count": 5, "line_set-1-count": 1}}
        assert client.post("/admin/shop/order/add/", form).status_code == 302
        line = Line.objects.get(order__item="tea")
        form |= {{"line_set-INITIAL_FORMS": 1, "line_set-0-id": line.id, "line_set-0-count": 6}}
        assert client.post(f"/admin/shop/order/{{line.order_id}}/change/", form).status_code == 302
        assert list(Line.objects.filter(order__item="tea").values_list("id", "count")) == [(line.id, 6)]
        assert "tea" in client.get(f"/admin/shop/order/?q={{line.order_id}}").text
    """)


def test_the_rest_framework_sends_ids_and_keys_to_them_as_strings(monkeypatch):
    monkeypatch.setenv("SNOWMINT_STORE", "ids")
    run_program(f"""{MIGRATED}
        from django.contrib.auth.models import Group
        from rest_framework import serializers as s
        from rest_framework.renderers import JSONRenderer
        def serializer(model, names, depth=0, **declared):
            meta = type("Meta", (), dict(model=model, fields=names, depth=depth))
            return type("Serializer", (s.ModelSerializer,), dict(Meta=meta, **declared))
        def sent(serializer):
            return json.loads(JSONRenderer().render(serializer.data))

        tea, ann, group = Order.objects.create(item="tea"), User.objects.create(username="ann"), Group.objects.create()
        given = dict(order=str(tea.id), buyer=str(ann.public_id), receivers=[str(ann.id)], group=group.id, count=2)
        given["discord_id"] = "9007199254740993"
        gifts = serializer(Gift, "__all__")(data=given)
        gifts.is_valid(raise_exception=True)
        gift = gifts.save()
        assert gift.discord_id == 9007199254740993 and sent(gifts) == dict(given, id=str(gift.id)), sent(gifts)

        declared = dict(
            own=s.PrimaryKeyRelatedField(source="order", read_only=True),
            far=s.ReadOnlyField(source="buyer.id"),
            name=s.SlugRelatedField("username", source="buyer", read_only=True),
        )
        names = ["pk", "order_id", "group_id", *declared]
        expected = [str(gift.id), str(tea.id), group.id, str(tea.id), str(ann.id), "ann"]
        assert list(sent(serializer(Gift, names, **declared)(gift)).values()) == expected
        assert sent(serializer(Order, ["line_set"])(tea)) == {{"line_set": [str(gift.id)]}}
        assert sent(serializer(Line, ["order"], depth=1)(gift))["order"]["id"] == str(tea.id)
        assert sent(serializer(Gift, ["buyer", "group"])(Gift(order=tea))) == {{"buyer": None, "group": None}}
        class Plain(s.Serializer):
            order = s.PrimaryKeyRelatedField(queryset=Order.objects.all())
        assert sent(Plain(gift)) == {{"order": str(tea.id)}}
    """)


def test_the_manuals_data_migration(monkeypatch):
    for name, value in {"STORE": "ids", "LAYOUT": "twitter", "NODES": "0..1008"}.items():
        monkeypatch.setenv(f"SNOWMINT_{name}", value)
    monkeypatch.setenv("MORE_APPS", "billing")
    run_program(f"""{SET_UP}
        from django.db import connection
        from billing.models import Invoice
        call_command("migrate", "billing", "0001")
        for year in (2020, 2015, 2015):
            connection.cursor().execute(f"INSERT INTO billing_invoice (created) VALUES ('{{year}}-03-04 05:06:07')")
        call_command("migrate", "billing")
        call_command("makemigrations", "--check")
        assert len({{invoice.public_id for invoice in Invoice.objects.all()}}) == 3
        for invoice in Invoice.objects.all():
            assert snowmint.Layout("twitter").decode(invoice.public_id).time == invoice.created
    """)


def count(table):
    with closing(sqlite3.connect("db", timeout=30)) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]


def celery(*options):
    quiet = ["--without-mingle", "--without-gossip", "--without-heartbeat"]
    return Service(sys.executable, "-m", "celery", "-A", "shop.tasks", "worker", *quiet, *options)


@pytest.mark.timeout(240)
def test_the_project_gets_through_an_outage_while_its_workers_are_recycled(store, redis_url, monkeypatch):
    monkeypatch.setenv("SNOWMINT_TERM", "3s")
    monkeypatch.setenv("SNOWMINT_CLAIM_TIMEOUT", "1s")
    run_program(f"{SET_UP}")
    run_module("django", "migrate")
    application = "django.core.wsgi:get_wsgi_application()"
    with (
        gunicorn("--workers", "2", "--max-requests", "4", "--preload", application) as web,
        celery("--concurrency", "2", "--max-tasks-per-child", "2") as worker,
    ):
        orders = []

        def order():
            status, body = request(web.port, "POST", "/orders/", {"item": "tea"})
            if status == 201:
                orders.append(json.loads(body)["id"])
            return status

        def order_more(number):
            wanted = len(orders) + number
            web.wait_until(lambda: order() and len(orders) == wanted)
            worker.wait_until(lambda: count("sales_line") == len(orders))

        order_more(10)
        store.stop()
        end, statuses = time.monotonic() + 5, []
        web.wait_until(lambda: statuses.append(order()) or (time.monotonic() > end and 500 in statuses))
        store.start()
        order_more(10)

        listed = json.loads(get(web.port, "/orders/"))
        lines = [id for each in listed for id in each["line_set"]]
        assert sorted(each["id"] for each in listed) == sorted(orders)
        assert {type(id) for id in orders + lines} == {str} and len({*orders, *lines}) == 2 * len(orders)
        assert (web.terminate(), worker.terminate()) == (0, 0)
    log = Path("log").read_text()
    assert log.count("claimed a node") >= 10, "the workers were not recycled"
    assert "could not renew the grant" in log and "onnection refused" in log and "released the node" in log
    assert "IntegrityError" not in log


def test_celerys_workers_give_their_nodes_back(store, redis_url):
    run_program(f"""{MIGRATED}
        from shop.tasks import add_line
        with snowmint.for_tests():
            order = Order.objects.create()
        for _ in range(30):
            add_line.delay(order.id)
    """)
    with celery("--concurrency", "3", "--max-tasks-per-child", "1") as worker:
        worker.wait_until(lambda: count("sales_line") == 30)
        assert worker.terminate() == 0
    used, held = store.nodes()
    assert used <= 6 and held == 0
