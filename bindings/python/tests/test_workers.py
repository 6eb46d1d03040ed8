"""Workers give their nodes back, however they end themselves. Celery is tested with Django."""

import signal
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


@pytest.mark.parametrize(("workers", "status"), [("1", -signal.SIGTERM), ("2", 0)])
def test_uvicorn(shop, store, workers, status):
    with Service(sys.executable, "-m", "uvicorn", "shop.api:app", "--port", "{port}", "--workers", workers) as server:
        server.wait_until(lambda: request(server.port, "POST", "/orders")[0] == 200)
        assert store.nodes() == (1, 1)
        assert server.terminate() == status
    assert store.nodes() == (1, 0)


def test_rq(shop, store, redis_url):
    program = """
        import redis, rq
        for _ in range(5):
            rq.Queue(connection=redis.from_url(sys.argv[1])).enqueue("shop.jobs.mint")
    """
    run_program(program, redis_url)
    run_module("rq.cli", "worker", "--burst", "--url", redis_url)
    assert len(set(Path("minted").read_text().split())) == 5
    assert store.nodes() == (1, 0)


@pytest.mark.parametrize("kind", ["directory", "postgres"])
def test_a_fork_for_each_job_uses_up_no_nodes_and_builds_no_lead(kind, store, monkeypatch):
    if kind == "directory":
        monkeypatch.setenv("SNOWMINT_STORE", "ids")
    program = """
        def job():
            parts = snowmint.Layout("classic").decode(snowmint.next_id())
            print(parts.node, parts.unix_ms <= time.time() * 1000 + 100, flush=True)
            os._exit(0)
        snowmint.configure(nodes=range(3), claim_timeout=0)
        snowmint.next_id()
        for _ in range(40):
            fork(job)()
    """
    jobs = run_program(program).splitlines()
    assert len(jobs) == 40 and set(jobs) <= {"1 True", "2 True"}


def test_os_exit_keeps_its_status_and_gets_past_a_stuck_log_handler():
    run_program("""
        import logging
        def child():
            snowmint.configure(store="ids")
            snowmint.next_id()
            logging.getLogger("snowmint").setLevel("INFO")
            logging.getLogger("snowmint").addFilter(lambda _: time.sleep(600))
            os._exit(7)
        if (pid := os.fork()) == 0:
            child()
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 7
    """)


def test_nothing_is_wrapped_until_a_node_is_leased():
    run_program("""
        import types
        snowmint.configure(node=1000)
        snowmint.next_id()
        assert isinstance(os._exit, types.BuiltinFunctionType) and threading.active_count() == 1
    """)
