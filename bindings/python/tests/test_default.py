"""snowmint.next_id(), its settings, its stand-in for tests, its log, and snapshots."""

import importlib.metadata
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

import snowmint
from snowmint import ConfigError, Layout, MintError, StoreError
from support import ROOT, free_port, run_program, wait_until

CLASSIC = Layout("classic")


def test_an_import_needs_no_store_no_thread_and_no_other_package(monkeypatch):
    monkeypatch.setenv("SNOWMINT_STORE", "ids")
    monkeypatch.setenv("SNOWMINT_LAYOUT", "no such layout")
    run_program("""
        snowmint.default_generator()
        assert not os.path.exists("ids") and len(os.listdir("/proc/self/task")) == 1
        assert not {"asyncio", "celery", "django", "pydantic", "sqlalchemy"} & set(sys.modules)
    """)
    assert not importlib.metadata.requires("snowmint")


def test_the_wheel_has_both_licences():
    texts = {file.name: file.read_text() for file in importlib.metadata.files("snowmint") if "LICENSE" in file.name}
    assert texts == {name: (ROOT / name).read_text() for name in ("LICENSE-APACHE", "LICENSE-MIT")}


def test_each_call_reads_the_environment_until_one_succeeds(monkeypatch):
    with pytest.raises(ConfigError, match="SNOWMINT_STORE"):
        snowmint.next_id()
    health = snowmint.default_generator().health()
    assert not health and "SNOWMINT_STORE" in health.reason and health.node is None and health.expires_in > 0
    monkeypatch.setenv("SNOWMINT_STORE", f"redis://127.0.0.1:{free_port()}")
    monkeypatch.setenv("SNOWMINT_CLAIM_TIMEOUT", "0")
    with pytest.raises(StoreError, match="refused"):
        snowmint.next_id()
    monkeypatch.setenv("SNOWMINT_STORE", "ids")
    first = snowmint.next_id()
    monkeypatch.setenv("SNOWMINT_LAYOUT", "twitter")
    assert first < snowmint.next_id() and snowmint.default_generator().layout == CLASSIC


def test_threads_that_make_the_first_call_together_share_one_node():
    for round in range(20):
        snowmint.configure(store="ids", namespace=str(round))
        with ThreadPoolExecutor(8) as pool:
            batches = list(pool.map(lambda _: [snowmint.next_id() for _ in range(500)], range(8)))
        assert all(batch == sorted(batch) for batch in batches) and len(set().union(*batches)) == 4000
        assert {CLASSIC.decode(batch[0]).node for batch in batches} == {0}


def test_configure_checks_its_keywords_at_once_and_closes_the_earlier_generator(monkeypatch):
    monkeypatch.setenv("SNOWMINT_LAYOUT", "twitter")
    snowmint.configure(store=Path("ids"), node=5, claim_timeout=0)
    assert not Path("ids").exists()
    first = snowmint.next_id()
    with pytest.raises(ConfigError, match="term"):
        snowmint.configure(term=30)
    assert Layout("twitter").decode(snowmint.next_id()).node == 5
    snowmint.configure(store="ids", node=5, claim_timeout=0)
    assert snowmint.next_id() > first


def test_workers_never_share_a_fixed_node(monkeypatch):
    monkeypatch.setenv("SNOWMINT_NODE", str(100 + os.getpid() % 900))  # Other runs of these tests may share the host.
    run_program("fork(lambda: raised(snowmint.ForkError, snowmint.next_id))()")
    snowmint.next_id()
    run_program("assert 'another process' in str(raised(snowmint.ConfigError, snowmint.next_id))")


def test_for_tests_gives_the_same_ids_with_no_store_and_then_ends():
    for _ in range(2):
        with snowmint.for_tests():
            snowmint.configure(store="ids")
            assert [snowmint.next_id(), snowmint.next_id()] == [132271570944000000, 132271570944000001]
            assert len(set(snowmint.default_generator().take(20_000))) == 20_000
            assert not Path("ids").exists()
    assert snowmint.next_id() and Path("ids").exists()


def test_the_clock_of_for_tests_goes_both_ways_and_repeats_no_id():
    snowmint.configure(layout="twitter")
    start, minted = datetime(2020, 1, 1, tzinfo=timezone.utc), set()
    with snowmint.for_tests() as clock:
        for days in (0, 30, 0, -2000, 0):
            clock.now = start + timedelta(days)
            minted.add(id := snowmint.next_id())
            assert Layout("twitter").decode(id).time == clock.now == start + timedelta(days)
        with pytest.raises(ConfigError, match="outside the layout"):
            clock.now = datetime(2000, 1, 1, tzinfo=timezone.utc)
        with pytest.raises(ValueError, match="no time zone"):
            clock.now = datetime(2021, 1, 1)
    assert len(minted) == 5


def test_an_outage_is_logged_with_no_call_and_an_exception_names_its_cause(store, caplog):
    caplog.set_level("INFO", "snowmint")

    def level_of(words):
        wait_until(lambda: words in caplog.text, words)
        return next(record.levelno for record in caplog.records if words in record.message)

    snowmint.configure(store=store.url.replace("@", ":hunter2@"), term="2s", max_wait=0)
    snowmint.next_id()
    assert level_of(f'claimed a node node=0 namespace="{os.environ["SNOWMINT_NAMESPACE"]}" from=') == logging.INFO
    store.stop()
    assert level_of("could not renew the grant") == logging.WARNING
    wait_until(lambda: "refused" in (snowmint.default_generator().health().reason or ""), "the grant's end")
    with pytest.raises(MintError, match="refused") as caught:
        snowmint.next_id()
    assert caught.value.retry_after > 0
    store.start()
    assert level_of("renewing the grant again") == logging.INFO
    snowmint.default_generator().close()
    assert "released the node" in caplog.text and "hunter2" not in caplog.text + str(caught.value)


def test_many_failed_first_calls_are_logged_once(caplog):
    snowmint.configure(store=f"redis://127.0.0.1:{free_port()}")
    for _ in range(5):
        with pytest.raises(StoreError, match="refused"):
            snowmint.next_id()
    assert len(caplog.records) == 1 and "refused" in caplog.text


def test_a_child_logs_its_own_lines():
    program = """
        import logging
        logging.basicConfig(level="INFO", stream=sys.stdout, format="%(name)s %(message).21s")
        snowmint.configure(store="ids")
        snowmint.next_id()
        fork(snowmint.next_id)()
    """
    events = ["claimed a node node=0", "claimed a node node=1", "released the node nod", "released the node nod"]
    assert run_program(program).splitlines() == [f"snowmint {event}" for event in events]


def test_suspend_gives_the_node_back_and_a_failed_resume_is_tried_again(store):
    with snowmint.Generator(nodes=range(1), claim_timeout=0) as ids:
        before = ids.next_id()
        ids.suspend()
        for call in (ids.next_id, lambda: ids.take(1)):
            with pytest.raises(MintError, match="suspended"):
                call()
        assert not ids.health() and "suspended" in repr(ids)
        with snowmint.Generator(node=0, claim_timeout=0), pytest.raises(StoreError):
            ids.resume()
        assert ids.next_id() > before
    with pytest.raises(snowmint.ClosedError):
        ids.resume()


def test_suspend_stops_a_first_lease_and_needs_a_store():
    snowmint.configure(store="ids")
    snowmint.default_generator().suspend()
    with pytest.raises(MintError, match="suspended"):
        snowmint.next_id()
    snowmint.default_generator().resume()
    assert snowmint.next_id()
    with snowmint.Generator(node=1) as ids:
        with pytest.raises(ConfigError, match="no store"):
            ids.suspend()
        assert ids.next_id()
    snowmint.configure(node=1)
    with pytest.raises(ConfigError, match="no store"):
        snowmint.default_generator().suspend()


def test_lambdas_hooks(store):
    run_program("""
        import snapshot_restore_py as aws
        def run(hooks):
            for hook, arguments, keywords in hooks:
                hook(*arguments, **keywords)
        own = snowmint.Generator()
        before = [own.next_id(), snowmint.next_id()]
        run(reversed(aws.get_before_snapshot()))
        for node, mint in enumerate((own.next_id, snowmint.next_id)):
            raised(snowmint.MintError, mint)
            snowmint.Generator(node=node, claim_timeout=0).close()
        run(aws.get_after_restore())
        assert own.next_id() > before[0] and snowmint.next_id() > before[1]
    """)


@pytest.mark.parametrize("before", ["pass", "snowmint.next_id()", "os.environ.clear(); own = snowmint.Generator({})"])
@pytest.mark.parametrize(("setting", "value", "cause"), [("node", "1001", "no store"), ("store", "ids", "directory")])
def test_lambdas_snapshot_is_refused_if_its_copies_would_share_a_node(setting, value, cause, before, monkeypatch):
    monkeypatch.setenv(f"SNOWMINT_{setting.upper()}", value)
    run_program(f"""
        import snapshot_restore_py as aws
        {before.format(f"{setting}={value!r}")}
        [(hook, _, _)] = aws.get_before_snapshot()
        assert {cause!r} in str(raised(snowmint.ConfigError, hook))
    """)


def test_lambdas_snapshot_goes_ahead_if_nothing_is_set():
    run_program("""
        import snapshot_restore_py as aws
        for hook, _, _ in aws.get_before_snapshot() + aws.get_after_restore():
            hook()
        assert "SNOWMINT_STORE" in str(raised(snowmint.ConfigError, snowmint.next_id))
    """)
