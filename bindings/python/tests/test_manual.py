"""Runs the code of docs/python.md as it is shown. The tests of Django and of asyncio run their own parts of it."""

import re

from support import MANUAL, run_module, run_program


def test_the_examples(monkeypatch):
    monkeypatch.setenv("SNOWMINT_STORE", "ids")
    examples = re.findall(r"```python\n(?!# \S+\.py\n)(.*?)```", MANUAL, re.DOTALL)
    assert examples
    for example in examples:
        run_program(example)


def test_pytest_needs_no_store(shop):
    assert "1 passed" in run_module("pytest", "-p", "no:cacheprovider", "shop/test_ids.py")


def test_sqlalchemy(shop, monkeypatch):
    monkeypatch.setenv("SNOWMINT_STORE", "ids")
    run_program("""
        from sqlalchemy import create_engine, insert, select
        from sqlalchemy.dialects import mysql, postgresql
        from sqlalchemy.exc import StatementError
        from sqlalchemy.orm import Session
        from sqlalchemy.schema import CreateColumn
        from shop.tables import Base, Order
        for dialect in (mysql, postgresql):
            assert "id BIGINT NOT NULL" == str(CreateColumn(Order.__table__.c.id).compile(dialect=dialect.dialect()))
        engine = create_engine("sqlite://")
        Base.metadata.create_all(engine)
        before = snowmint.next_id()
        with Session(engine) as session:
            session.add(Order(item="tea"))
            session.execute(insert(Order), [{"item": "jam"}] * 99)
            saved = session.scalars(select(Order.id).order_by(Order.id)).all()
            assert session.get(Order, f" {saved[0]}").item == "tea"
            assert "a float" in str(raised(StatementError, lambda: session.get(Order, float(saved[0]))))
        assert before < saved[0] < saved[99] < snowmint.next_id()
    """)
