import os
import re

import pytest

from support import MANUAL, Postgres


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """Runs each test in an empty directory, with none of the developer's settings."""
    for name in list(os.environ):
        if name.startswith(("SNOWMINT_", "PG")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shop(tmp_path):
    """Writes the manual's recipes to the files that their first lines name."""
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/__init__.py").touch()
    for code, path in re.findall(r"```python\n(# (shop/\S+)\n.*?)```", MANUAL, re.DOTALL):
        (tmp_path / path).write_text(code)


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server
