"""What every client must do. Each ID is also checked to rise, and to be inside a grant of that client."""

import threading
import time

import numpy as np
import pytest

from support import TOKEN, Layout, closed_port, now_ms, wait_until

# Sixteen IDs a millisecond, so that callers fill each tick.
NARROW = Layout("time=41,node=10,sequence=4")


def await_another(events):
    count = len(events)
    wait_until(lambda: len(events) > count)


def test_it_mints_through_an_outage_then_fails_then_recovers(world, driver):
    service = world.serve()
    client = world.connect(driver, service)
    began, requests = time.monotonic(), client.fronts[0].requests
    # A frozen service keeps a request waiting for seconds, and a dead one refuses it.
    for fault, until in [(service.freeze, 9), (service.kill, 15)]:
        fault()
        while (start := time.monotonic()) < began + until:
            client.mint_on_time(3)
            assert time.monotonic() - start < 2.5, "a call waited"
            time.sleep(0.02)
    assert client.tell("ready") == "true"

    wait_until(lambda: client.try_mint(1)[1])
    assert client.tell("ready") == "false"
    for _ in range(200):
        assert client.try_mint(1)[1]
        time.sleep(0.01)
    pauses = np.diff([moment for moment in requests if moment > began + 15])
    assert np.median(pauses) > 0.4, "it does not back off"
    assert pauses.std() > 0.01, "its retries have no jitter"

    service.start()
    wait_until(lambda: client.tell("ready") == "true")
    client.mint_on_time(1000)


@pytest.mark.parametrize(
    "layout, first_node, count",
    [
        (Layout("time=42,worker=5,process=5,sequence=12", epoch_ms=1_420_070_400_000), 1000, 100_000),
        (Layout("time=39,sequence=8,machine=16", 10, 1_409_529_600_000), 65_000, 5000),
        (Layout("time=41,region=3,sequence=3,spare=2,worker=6"), 300, 2000),
        (Layout("time=31,node=10,sequence=4", 1000), 0, 20),
        (Layout("time=8,node=54,sequence=1", 60_000, now_ms() - 600_000), 2**53 + 1, 1),
        (Layout("time=20,node=3,sequence=40", 60_000), 0, 1000),
    ],
    ids=["64 bits", "node last", "node in parts", "long ticks", "wide node", "wide sequence"],
)
def test_it_keeps_time_in_any_layout_even_if_ticks_fill(world, driver, layout, first_node, count):
    client = world.connect(driver, world.serve(f"--nodes={first_node}..{first_node + 8}", layout=layout))
    client.mint_on_time(count, count)


def test_a_clock_that_steps_back_repeats_nothing(world, driver):
    client = world.connect(driver, world.serve(layout=NARROW))
    for offset_ms in [0, -1, -16, -5000, 0, -8 * 3_600_000]:
        client.tell(f"clock {offset_ms}")
        client.mint(1000, 1000)
        # The step itself may cost a tick.
        assert NARROW.unix_ms(client.mint(1))[0] <= now_ms() + 20, "the IDs ran ahead of the true time"


def test_a_clock_that_steps_past_the_ceiling_stops_it_with_the_cause(world, driver):
    client = world.connect(driver, world.serve())
    client.tell("clock 5000")
    client.mint_on_time(10, offset_ms=5000)
    client.tell("clock 3600000")
    wait_until(lambda: "the client's clock reads" in (client.try_mint(1)[1] or ""))
    assert client.tell("ready") == "false"
    client.tell("clock 0")
    wait_until(lambda: client.try_mint(1)[1] is None)


def test_it_stays_on_its_node_while_it_can(world, driver):
    client = world.connect(driver, world.serve(), world.serve())
    while len(client.grants) < 3:
        client.mint_on_time(10, 10)
        time.sleep(0.02)
    assert not client.has_moved()


def test_after_a_lost_answer_it_moves_to_another_node_and_keeps_time(world, driver):
    client = world.connect(driver, world.serve())
    client.fronts[0].loses_an_answer = True
    client.await_move()
    assert client.grants[0]["node"] != client.grants[-1]["node"]
    client.mint_on_time(1000)


def test_it_mints_in_a_range_that_starts_in_the_future(world, driver):
    service = world.serve("--nodes=0..2", layout=NARROW)
    client = world.connect(driver, service)
    while not client.has_moved():
        service.grant(client.grants[-1]["receipt"])
        await_another(client.fronts[0].grants)
    wait_until(lambda: client.are_inside(ids := client.try_mint(100)[0], client.grants[-1:]) and ids.size)
    assert NARROW.unix_ms(client.mint(1))[0] > now_ms()


def test_it_leaves_a_range_that_the_store_has_forgotten(world, driver):
    client = world.connect(driver, world.serve())
    (world.store / "ns-default" / f"node-{client.grants[0]['node']}").unlink()
    client.await_move()
    assert int(client.grants[-1]["floor"]) >= int(client.grants[0]["ceiling"])


def test_it_uses_whichever_url_answers(world, driver):
    first, second = world.serve(), world.serve()
    second.kill()
    with closed_port() as closed:
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        client = world.connect(driver, first, second, urls=lambda urls: [nowhere, urls[0] + "/", f" {urls[1]}\n"])
        second.start()
        first.freeze()
        wait_until(lambda: client.mint(1).size and client.fronts[1].grants)


def test_it_waits_for_a_service_that_is_starting(world, driver):
    service = world.serve()
    service.kill()
    starter = threading.Timer(2, service.start)
    starter.start()
    world.callback(starter.join)
    world.connect(driver, service, token=TOKEN + "\n").mint(1)


def test_it_reports_a_wrong_setting_at_once_and_shows_no_secret(world, driver):
    service = world.serve()
    client = world.connect(driver, service, token="hunter2")
    assert "the token is missing or wrong" in client.greeting and len(client.fronts[0].requests) == 1
    greetings = [
        client.greeting,
        world.connect(driver, service, token="hunter2\nhunter2").greeting,
        world.connect(driver, service, urls=lambda urls: [urls[0].replace("//", "//me:hunter2@")]).greeting,
        world.connect(driver, service, urls=lambda urls: [urls[0].removeprefix("http://")]).greeting,
    ]
    assert all(greeting.startswith("error") and "hunter2" not in greeting for greeting in greetings), greetings


def test_once_closed_it_neither_mints_nor_asks(world, driver):
    client = world.connect(driver, world.serve())
    client.mint(1)
    assert [client.tell(command) for command in ["ready", "close", "close", "ready"]] == ["true", "ok", "ok", "false"]
    assert "closed" in client.try_mint(1)[1]
    time.sleep(1)
    requests = len(client.fronts[0].requests)
    time.sleep(6)
    assert len(client.fronts[0].requests) == requests


def test_it_does_not_keep_its_process_alive(world, driver):
    service = world.serve()
    client = world.connect(driver, service)
    service.freeze()
    await_another(client.fronts[0].requests)
    client.process.stdin.close()
    assert client.process.wait(4) == 0
