"""Event loops, FastAPI and pydantic.

Each wait here would last for ten minutes if it blocked the loop, so no test needs to measure a time.
"""

import asyncio
import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import snowmint
from support import Service, get, request, wait_until


def test_other_tasks_run_while_the_first_call_waits_for_a_node():
    async def main():
        with snowmint.Generator(store="ids", node=0):
            waiters = [asyncio.create_task(snowmint.next_id_async()) for _ in range(20)]
            await asyncio.sleep(0.1)
            waiters.pop(0).cancel()
            with pytest.raises(snowmint.StoreError, match="held"):
                snowmint.next_id()
            assert not any(waiter.done() for waiter in waiters)
        return await asyncio.gather(*waiters)

    snowmint.configure(store="ids", nodes=range(1), claim_timeout="10m")
    assert len(set(asyncio.run(main()))) == 19


def test_full_ticks_are_waited_out_up_to_max_wait():
    async def mint(max_wait):
        with snowmint.Generator(node=3, layout="time=41,node=5,sequence=2,epoch=2026-01-01", max_wait=max_wait) as ids:
            minted = [await ids.next_id_async() for _ in range(300)]
            assert minted == sorted(set(minted)) and ids.health().full_ticks > 0

    asyncio.run(mint("30s"))
    with pytest.raises(snowmint.MintError, match="tick is full"):
        asyncio.run(mint(0))


def test_a_task_that_never_has_to_wait_lets_others_run():
    async def main():
        other = asyncio.create_task(asyncio.sleep(0))
        for _ in range(2000):
            await snowmint.next_id_async()
        assert other.done()

    with snowmint.for_tests():
        asyncio.run(main())


@pytest.mark.parametrize("has_node", [False, True])
def test_fastapi_goes_on_serving_in_an_outage(shop, store, monkeypatch, has_node):
    for name, value in {"TERM": "2s", "MAX_WAIT": "10m", "CLAIM_TIMEOUT": "10m"}.items():
        monkeypatch.setenv(f"SNOWMINT_{name}", value)
    command = [sys.executable, "-m", "uvicorn", "shop.more_api:app", "--port", "{port}", "--no-access-log"]
    with ThreadPoolExecutor(20) as pool, Service(*command) as server:

        def post(path):
            return request(server.port, "POST", path)

        server.wait_until_ready("/orders/1")
        if has_node:
            assert post("/orders")[0] == 200
            store.stop()
        else:
            # A refused connection would fail a first call at once, with no wait to test.
            store.send_signal(signal.SIGSTOP)
        wait_until(lambda: "PostgreSQL" in post("/as_an_orm_does")[1], "a refusal")
        waiting = [pool.submit(post, "/orders") for _ in range(20)]
        for _ in range(20):
            assert post("/as_an_orm_does")[0] == 503
            assert get(server.port, "/orders/9007199254740993") == '{"id":"9007199254740993"}'
        assert not any(each.done() for each in waiting)
        store.start()
        assert len({json.loads(each.result()[1])["id"] for each in waiting}) == 20
        assert post("/as_an_orm_does")[0] == 200


def test_pydantics_type():
    from pydantic import TypeAdapter, ValidationError

    from snowmint.pydantic import SnowflakeId

    adapter, id = TypeAdapter(SnowflakeId), 9007199254740993
    assert adapter.validate_json(f"{id}") == adapter.validate_json(f'"{id}"') == adapter.validate_python(f" {id}") == id
    assert adapter.dump_python(id) == id and adapter.dump_json(id) == b'"9007199254740993"'
    for mode in ("validation", "serialization"):
        assert adapter.json_schema(mode=mode)["type"] == "string"
    for wrong in ("true", "5.0", "-1", '"-1"', '"1.5e18"', '""', "null", f"{2**63}", f'"{2**63}"'):
        with pytest.raises(ValidationError):
            adapter.validate_json(wrong)
