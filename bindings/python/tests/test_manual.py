"""Runs the code of docs/python.md as it is shown."""

import re
import signal
from pathlib import Path

import pytest

import snowmint
from support import MANUAL, get, gunicorn, run_program


@pytest.fixture(autouse=True)
def store(isolated, monkeypatch):
    monkeypatch.setenv("SNOWMINT_STORE", "ids")


def test_the_examples():
    examples = re.findall(r"```python\n(?!# shop/)(.*?)```", MANUAL, re.DOTALL)
    assert examples
    for example in examples:
        run_program(example)


def test_django(shop):
    run_program("""
        import django
        from django.conf import settings
        from django.core.management import call_command
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
        settings.configure(INSTALLED_APPS=["shop"], DATABASES={"default": database})
        django.setup()
        call_command("makemigrations", "shop")
        call_command("migrate")
        call_command("makemigrations", "--check")

        from shop.ids import generator
        from shop.models import Order
        before = generator.next_id()
        orders = [Order.objects.create(item="tea"), *Order.objects.bulk_create(Order(item="jam") for _ in range(99))]
        saved = list(Order.objects.order_by("id").values_list("id", flat=True))
        assert saved == [order.id for order in orders] and before < saved[0] < saved[99] < generator.next_id()
    """)
    assert "default=shop.ids.next_id" in Path("shop/migrations/0001_initial.py").read_text()


def test_sqlalchemy(shop):
    run_program("""
        from sqlalchemy import create_engine, insert, select
        from sqlalchemy.orm import Session
        from shop.ids import generator
        from shop.tables import Base, Order
        engine = create_engine("sqlite://")
        Base.metadata.create_all(engine)
        before = generator.next_id()
        with Session(engine) as session:
            session.add(Order(item="tea"))
            session.execute(insert(Order), [{"item": "jam"}] * 99)
            saved = session.scalars(select(Order.id).order_by(Order.id)).all()
        assert before < saved[0] < saved[99] < generator.next_id()
    """)


def test_gunicorn(shop, postgres, monkeypatch):
    monkeypatch.setenv("SNOWMINT_STORE", postgres.url)
    monkeypatch.setenv("SNOWMINT_NAMESPACE", "gunicorn")
    with gunicorn() as server:
        server.wait_until_ready()
        minted = {int(line) for _ in range(20) for line in get(server.port, "/").split()}
        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait() == 0
    assert len(minted) == 20_000
    nodes = {snowmint.Layout("classic").decode(id).node for id in minted}
    assert 0 not in nodes, "a worker minted on its parent's node"
    for node in {0, *nodes}:
        snowmint.Generator(node=node, claim_timeout=0).close()
