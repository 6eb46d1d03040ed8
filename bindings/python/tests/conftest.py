import os
import re
import shutil
import uuid
from pathlib import Path

import pytest

import snowmint
from support import MANUAL, Postgres, Service

collect_ignore = ["project"]


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    """Runs each test in an empty directory, with none of the developer's settings."""
    for name in list(os.environ):
        if name.startswith(("SNOWMINT_", "PG")):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    yield
    snowmint.configure()


@pytest.fixture
def shop(tmp_path):
    """Copies the sample project, and adds the manual's recipes as the files that their first lines name."""
    shutil.copytree(Path(__file__).with_name("project"), tmp_path, dirs_exist_ok=True)
    for code, path in re.findall(r"```python\n(# (\S+\.py)\n.*?)```", MANUAL, re.DOTALL):
        (tmp_path / path).write_text(code)


@pytest.fixture(scope="session")
def shared_postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(shared_postgres):
    """A test may stop it."""
    yield shared_postgres
    shared_postgres.start()


@pytest.fixture
def store(postgres, monkeypatch):
    """PostgreSQL as the store of the environment, with a namespace for this test alone."""
    monkeypatch.setenv("SNOWMINT_STORE", postgres.url)
    monkeypatch.setenv("SNOWMINT_NAMESPACE", uuid.uuid4().hex)
    return postgres


@pytest.fixture
def redis_url(monkeypatch):
    """A broker for Celery and RQ."""
    with Service("redis-server", "--bind", "127.0.0.1", "--port", "{port}", "--save", "") as server:
        server.wait_until_listening()
        url = f"redis://127.0.0.1:{server.port}"
        monkeypatch.setenv("BROKER_URL", url)
        yield url
