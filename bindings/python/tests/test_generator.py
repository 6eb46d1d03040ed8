import copy
import dataclasses
import inspect
import json
import pickle
import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

import snowmint
from snowmint import ConfigError, Generator
from support import wait_until


def test_ids_are_rising_ints_with_the_node_and_the_time():
    before = datetime.now(timezone.utc) - timedelta(milliseconds=1)
    with Generator(node=7) as ids:
        minted = [ids.next_id(), *ids.take(20_000), ids.next_id()]
    assert {type(id) for id in minted} == {int}
    assert len(minted) == 20_002 and minted == sorted(set(minted))
    assert {id >> 12 & 1023 for id in minted} == {7}
    assert before <= ids.layout.decode(minted[0]).time <= datetime.now(timezone.utc)


def test_threads_that_wait_for_full_ticks_get_distinct_ids():
    with Generator(node=1, layout="js_safe", max_wait="30s") as ids, ThreadPoolExecutor(4) as pool:
        batches = list(pool.map(lambda _: [ids.next_id() for _ in range(5000)] + ids.take(5000), range(4)))
        assert ids.health().full_ticks > 0
    assert all(batch == sorted(batch) for batch in batches)
    assert len(set().union(*batches)) == 40_000


def test_take_checks_its_count():
    with Generator(node=1) as ids:
        assert ids.take(0) == []
        for n in (-1, 10_000_001, 2**63, 10**5000):
            with pytest.raises(ValueError, match="from 0 to 10000000"):
                ids.take(n)
        for n in (True, 2.0, "2", None):
            with pytest.raises(TypeError, match="n must be an int"):
                ids.take(n)


def test_a_closed_generator_refuses_and_says_so():
    with Generator(store="ids") as ids:
        health = ids.health()
        assert health and health.reason is None and health.grant_left > 0
        assert json.loads(json.dumps(dataclasses.asdict(health)))["node"] == ids.layout.decode(ids.next_id()).node
    ids.close()
    for call in (ids.next_id, lambda: ids.take(0)):
        with pytest.raises(snowmint.ClosedError) as caught:
            call()
        assert caught.value.retry_after is None
    assert not ids.health() and "closed" in ids.health().reason and "closed" in repr(ids)


def test_closing_or_dropping_gives_the_node_back(postgres):
    settings = dict(store=postgres.url, namespace="dropping", nodes=range(1), claim_timeout=0)
    first = Generator(**settings)
    with pytest.raises(snowmint.StoreError):
        Generator(**settings)
    earlier = first.next_id()
    first.close()
    later = [Generator(**settings).next_id() for _ in range(2)]
    assert earlier < later[0] < later[1]


def test_a_refusal_says_when_to_retry_and_survives_pickling():
    with Generator(node=2, layout="js_safe", max_wait=0) as ids, pytest.raises(snowmint.MintError) as caught:
        ids.take(1_000_000)
    assert 0 < pickle.loads(pickle.dumps(caught.value)).retry_after < 1


def test_there_is_never_a_second_copy():
    with Generator(node=1) as ids:
        assert copy.copy(ids) is ids and copy.deepcopy({"ids": ids})["ids"] is ids
        for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
            for holder in (ids, ids.next_id):
                with pytest.raises(TypeError, match="would repeat IDs"):
                    pickle.dumps(holder, protocol)


def test_keywords_beat_variables_and_none_does_not(monkeypatch):
    monkeypatch.setenv("SNOWMINT_NODE", "3")
    monkeypatch.setenv("SNOWMINT_LAYOUT", '"twitter"\r')
    with Generator(node=4, layout=None) as ids:
        assert (ids.health().node, ids.layout) == (4, snowmint.Layout("twitter"))


def test_settings_take_pythons_types():
    above = snowmint.Layout("twitter").bounds(end=datetime.now(timezone.utc) + timedelta(seconds=5))[1]
    settings = dict(layout=snowmint.Layout("twitter"), nodes=range(8, 10), spread=True, above=above, max_lead=0)
    with Generator(store=Path("a store"), term=timedelta(minutes=10), **settings) as ids:
        assert ids.next_id() > above and ids.health().node == 8
        wait_until(lambda: 300 < ids.health().grant_left < 610, "its full term")
    assert Path("a store").is_dir()


def test_the_logs_thread_may_start_after_its_generator_has_gone(monkeypatch):
    conditions = []
    monkeypatch.setattr("snowmint._log.flush_while", conditions.append)
    Generator(store="ids")
    assert [is_wanted() for is_wanted in conditions] == [False]


@pytest.mark.parametrize(
    ("settings", "kind", "message"),
    [
        ({}, ConfigError, "neither a store nor a node"),
        ({"node": 1024}, ConfigError, "1024"),
        ({"node": -1}, ConfigError, "node"),
        ({"node": True}, TypeError, "node cannot be of type bool"),
        ({"node": 1.0}, TypeError, "node cannot be of type float"),
        ({"store": b"ids"}, TypeError, "store cannot be of type bytes"),
        ({"store": ""}, ConfigError, "empty"),
        ({"store": Path() / "postgres://db/shop"}, ConfigError, "postgres"),
        ({"store": "ids", "term": 30}, ConfigError, "with its unit"),
        ({"store": "ids", "term": timedelta(seconds=-1)}, ConfigError, "term"),
        ({"store": "ids", "nodes": range(0, 8, 2)}, ConfigError, "step"),
    ],
)
def test_a_wrong_setting_is_named(settings, kind, message):
    with pytest.raises(kind, match=message):
        Generator(**settings)


def test_the_signature_lists_every_setting():
    with pytest.raises(TypeError, match='no setting "stor"') as caught:
        Generator(stor=None)
    assert str(caught.value).split("there are ")[1].split(", ") == list(inspect.signature(Generator).parameters)


@pytest.mark.parametrize("scheme", ["mysql", "postgres", "redis"])
def test_a_store_that_is_down_is_reported_without_its_password(scheme):
    with socket.socket() as unheard, pytest.raises(snowmint.StoreError) as caught:
        unheard.bind(("127.0.0.1", 0))
        Generator(store=f"{scheme}://ids:hunter2@127.0.0.1:{unheard.getsockname()[1]}/0", claim_timeout=0)
    assert "hunter2" not in repr(caught.value)


def test_repr_shows_no_password(postgres):
    with Generator(store=postgres.url.replace("@", ":hunter2@"), namespace="repr") as ids:
        assert "node=0" in repr(ids) and "hunter2" not in repr(ids) + repr(ids.health())


def test_the_password_file_can_be_a_path(postgres):
    settings = dict(store=postgres.url, namespace="password", password_file=Path("secret"), claim_timeout=0)
    with pytest.raises(snowmint.SnowmintError, match="password"):
        Generator(**settings)
    Path("secret").write_text("hunter2\n")
    Generator(**settings).close()
