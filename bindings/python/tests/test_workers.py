"""Workers give their nodes back, or else hold them only briefly. Celery is tested with Django."""

import sys
from pathlib import Path

import pytest

import snowmint
from support import Service, get, gunicorn_of_ids, request, run_module, run_program


def test_gunicorn(shop, store):
    with gunicorn_of_ids() as server:
        server.wait_until_ready()
        minted = {int(line) for _ in range(20) for line in get(server.port, "/").split()}
        assert server.terminate() == 0
    assert len(minted) == 20_000
    assert 0 not in {snowmint.Layout("classic").decode(id).node for id in minted}, "a worker used its parent's node"
    assert store.nodes()[1] == 0


def test_uvicorn(shop, store):
    with Service(sys.executable, "-m", "uvicorn", "shop.api:app", "--port", "{port}", "--workers", "2") as server:
        server.wait_until(lambda: request(server.port, "POST", "/orders")[0] == 200)
        assert store.nodes() == (1, 1)
        assert server.terminate() == 0


def test_rq(shop, store, redis_url):
    program = """
        import redis, rq
        for _ in range(5):
            rq.Queue(connection=redis.from_url(sys.argv[1])).enqueue("shop.jobs.mint")
    """
    run_program(program, redis_url)
    run_module("rq.cli", "worker", "--burst", "--url", redis_url)
    assert len(set(Path("minted").read_text().split())) == 5


@pytest.mark.parametrize("kind", ["directory", "postgres"])
def test_a_fork_for_each_job_needs_few_nodes_and_builds_no_lead(kind, store, monkeypatch):
    """No job gives its node back. With a term of a minute, the last ten would find all twenty held."""
    if kind == "directory":
        monkeypatch.setenv("SNOWMINT_STORE", "ids")
    program = """
        def job():
            id = snowmint.next_id()
            print(id, snowmint.Layout("classic").decode(id).unix_ms <= time.time() * 1000 + 100, flush=True)
            os._exit(0)
        snowmint.configure(nodes=range(20), term="1m", claim_timeout=0)
        for _ in range(30):
            fork(job)()
            time.sleep(0.2)
    """
    ids, are_on_time = zip(*map(str.split, run_program(program).splitlines()), strict=True)
    assert len(set(ids)) == 30 and set(are_on_time) == {"True"}


def test_no_function_of_the_standard_library_is_replaced():
    run_program("""
        import uvicorn
        before = os._exit, signal.raise_signal
        snowmint.Generator(store="ids").next_id()
        assert (os._exit, signal.raise_signal) == before
    """)


def test_a_fixed_node_starts_no_thread():
    run_program("""
        snowmint.configure(node=1000)
        snowmint.next_id()
        assert threading.active_count() == 1
    """)
