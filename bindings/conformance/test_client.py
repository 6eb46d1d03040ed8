"""What every client must do. Each ID is also checked to rise, and to be inside a grant of that client."""

import json
import re
import socket
import subprocess
import threading
import time
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from support import COMMAND, ENVIRONMENT, TOKEN, Health, Layout, await_another, closed_port, now_ms, wait_until

# Sixteen IDs a millisecond, so that callers fill each tick.
NARROW = Layout("time=41,node=10,sequence=4")
SHORT_TERM = "--term=3s"
# The service holds one node itself.
ONE_CLIENT = "--nodes=0..2"
START_OF_2027 = 1_798_761_600_000


def hang_up(request):
    raise ConnectionResetError


def holders(world):
    listing = [COMMAND, "nodes", f"--store={world.store}", f"--layout={Layout()}"]
    return subprocess.run(listing, env=ENVIRONMENT, check=True, capture_output=True, text=True).stdout


# Outages and freezes


def test_it_mints_through_an_outage_then_fails_at_once_then_recovers(world, driver):
    service = world.serve("--term=15s")
    client = world.connect(driver, service)
    client.await_full_term()
    began = time.monotonic()
    # A frozen service keeps a request waiting for seconds, and a dead one refuses it.
    for fault, until in [(service.freeze, 7), (service.kill, 9)]:
        fault()
        while (start := time.monotonic()) < began + until:
            client.mint_on_time(3)
            assert time.monotonic() - start < 2.5, "a call waited"
            time.sleep(0.02)

    wait_until(lambda: client.tell("ready") == "false")
    ended = time.monotonic()
    for _ in range(200):
        start = time.monotonic()
        assert client.try_mint(1)[1].startswith("error GRANT_ENDED")
        assert time.monotonic() - start < 2.5, "a call waited for a service that is known to be down"
        time.sleep(0.025)
    pauses = np.diff([request.moment for request in client.front.requests if request.moment > ended])
    assert np.median(pauses) > 0.4, "it does not back off"

    service.start()
    wait_until(lambda: client.tell("ready") == "true")
    client.mint_on_time(1000)


def test_the_first_call_after_a_freeze_gets_an_id(world, driver):
    client = world.connect(driver, world.serve(SHORT_TERM))
    for _ in range(2):
        client.freeze()
        time.sleep(3.5)
        client.mint_on_waking()


def test_an_outage_from_before_a_freeze_fails_no_call_after_it(world, driver):
    client = world.connect(driver, world.serve(SHORT_TERM))
    client.front.answer = hang_up
    wait_until(lambda: client.try_mint(1)[1])
    client.freeze()
    time.sleep(10.5)
    client.front.answer = client.front.forward
    client.mint_on_waking()


def test_a_connection_that_goes_silent_fails_no_call(world, driver):
    client = world.connect(driver, world.serve(SHORT_TERM))
    client.front.answer_once(lambda request: threading.Event().wait())
    grants = len(client.grants)
    while len(client.grants) < grants + 2:
        client.mint_for(0.1)


def test_a_call_waits_only_a_few_seconds_for_a_silent_service(world, driver):
    service = world.serve(SHORT_TERM)
    # With this many copies to try, it is long until all are known to be down.
    client = world.connect(driver, service, urls=lambda urls: urls * 4)
    service.freeze()
    wait_until(lambda: client.tell("ready") == "false")
    start = time.monotonic()
    assert client.try_mint(1)[1].startswith("error GRANT_ENDED")
    assert time.monotonic() - start < 10, "a call waited too long"


def test_it_uses_whichever_url_answers(world, driver):
    first, second = world.serve(), world.serve()
    second.kill()
    with closed_port() as closed:
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}"
        client = world.connect(driver, first, second, urls=lambda urls: [nowhere, urls[0] + "/", f" {urls[1]}\n"])
        second.start()
        first.freeze()
        wait_until(lambda: client.mint(1).size and client.fronts[1].grants)
    assert not client.log(), "it logged an outage while a copy was healthy"


def test_it_waits_for_a_service_that_is_starting(world, driver):
    service = world.serve()
    service.kill()
    starter = threading.Timer(2, service.start)
    starter.start()
    world.callback(starter.join)
    world.connect(driver, service, token=TOKEN + "\n").mint(1)


def test_a_slow_first_request_does_not_pass_for_a_wrong_clock(world, driver):
    service = world.serve(SHORT_TERM)
    send, delays = service.send, [2]
    service.send = lambda *request: time.sleep(delays.pop() if delays else 0) or send(*request)
    client = world.connect(driver, service)
    client.mint(1)
    assert client.front.requests[0].status == 400


# Time and layouts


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
def test_it_keeps_time_and_reads_ids_in_any_layout(world, driver, layout, first_node, count):
    client = world.connect(driver, world.serve(f"--nodes={first_node}..{first_node + 8}", layout=layout))
    client.mint_on_time(count, count)

    last = np.array([client.last_id])
    (tick,), (node,), (sequence,) = (part.tolist() for part in layout.decode(last))
    start = int(layout.unix_ms(last)[0])
    parts = client.tell(f"decode {client.last_id}")
    # JavaScript's numbers cannot hold such a node, and it must then say so.
    assert parts == f"{start} {node} {sequence}" or node > 2**53 and parts.startswith("error"), "a wrong part"

    time_bits, *low_bits = map(int, re.findall(r"=(\d+)", layout.fields))
    per_tick, end = 2 ** sum(low_bits), 2 ** min(63, time_bits + sum(low_bits))
    expiry = layout.epoch_ms + end // per_tick * layout.tick_ms
    for times, ids in [
        (f"{start} {start + layout.tick_ms}", f"{tick * per_tick} {(tick + 1) * per_tick - 1}"),
        (f"{start - 1} {start + layout.tick_ms + 1}", f"{(tick - 1) * per_tick} {(tick + 2) * per_tick - 1}"),
        ("- -", f"0 {end - 1}"),
        (f"1 {expiry + 10**9}", f"0 {end - 1}"),
        (f"{start + 1} {start + 1}", "-"),
        (f"- {layout.epoch_ms}", "-"),
        (f"{expiry} -", "-"),
    ]:
        assert client.tell(f"bounds {times}") == ids, f"wrong bounds for {times}"
    for wrong in [-1, end] if end < 2**63 else [-1]:
        assert client.tell(f"decode {wrong}").startswith("error INVALID")


def test_a_clock_that_steps_back_repeats_nothing(world, driver):
    client = world.connect(driver, world.serve(layout=NARROW))
    client.await_full_term()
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


def test_it_spreads_its_ids_if_the_service_does_and_still_fills_ticks(world, driver):
    def first_of_each_tick(ids):
        ticks, _, sequences = NARROW.decode(ids)
        return sequences[np.unique(ticks, return_index=True)[1]]

    def quiet_calls(client, count):
        return np.concatenate([time.sleep(0.002) or client.mint(1) for _ in range(count)])

    plain = world.connect(driver, world.serve(layout=NARROW))
    assert not first_of_each_tick(quiet_calls(plain, 20)).any()
    client = world.connect(driver, world.serve("--spread=true", layout=NARROW))
    assert set(quiet_calls(client, 200) % 8) == set(range(8)), "some shards get no rows"

    ticks, _, sequences = NARROW.decode(client.mint(3000))
    follows_a_full_tick = (np.diff(ticks) == 1) & (sequences[:-1] == 15)
    assert follows_a_full_tick.any() and not sequences[1:][follows_a_full_tick].any(), "a busy tick is cut short"


def test_it_takes_no_grant_of_another_layout(world, driver):
    client = world.connect(driver, world.serve(SHORT_TERM))
    world.store = world.store.with_name("others")
    client.front.service = world.serve(SHORT_TERM, layout=NARROW)
    wait_until(lambda: "another layout" in (client.try_mint(1)[1] or ""), 20)


# The lease


def test_it_stays_on_its_node_while_it_can(world, driver):
    client = world.connect(driver, world.serve("--term=6s"), world.serve("--term=6s"))
    while len(client.grants) < 3:
        client.mint_on_time(10, 10)
        time.sleep(0.02)
    assert not client.has_moved()


def test_it_asks_again_when_the_service_says_to_with_jitter(world, driver):
    def sooner(request):
        status, body = client.front.forward(request)
        calls.append((request.moment, time.monotonic()))
        return status, json.dumps({**json.loads(body), "renew_ms": 500}).encode()

    client, calls = world.connect(driver, world.serve()), []
    client.front.answer = sooner
    wait_until(lambda: len(client.grants) > 6, 12)
    # A busy machine can make a pause longer, but only jitter makes one shorter.
    wait_until(lambda: any(asked - answered < 0.49 for (_, answered), (asked, _) in pairwise(list(calls))), 15)


def test_a_lost_answer_costs_it_neither_its_node_nor_a_call(world, driver):
    client = world.connect(driver, world.serve("--term=6s"))
    client.front.answer_once(lambda request: hang_up(client.front.forward(request)))
    grants = len(client.grants)
    while len(client.grants) < grants + 2:
        client.mint_for(0.1)
    assert not client.has_moved(), "it lost its node"
    client.mint_on_time(1000)


def test_each_request_has_a_new_number_after_those_that_got_no_grant(world, driver):
    client = world.connect(driver, world.serve("--term=6s"), urls=lambda urls: urls * 10)
    requests = client.front.requests
    client.front.answer = lambda request: (503, b"busy")
    wait_until(lambda: len(requests) > 22)
    client.front.answer = client.front.forward
    for _ in range(2):
        await_another(client.front.grants)

    for before, request in pairwise(list(requests)):
        earlier = [] if before.status == 200 else before.attempts
        assert request.attempts[:-1] == earlier[:1] + earlier[1:][-14:], "the attempts are not as the protocol says"
    numbers = [request.attempts[-1] for request in requests]
    assert len(set(numbers)) == len(numbers), "a number was used twice"
    assert all(re.fullmatch("[0-9a-f]{16}", number) for number in numbers)


def test_it_parts_from_a_clone_at_its_next_renewal(world, driver):
    service = world.serve()
    client = world.connect(driver, service)
    client.front.answer_once(lambda request: service.grant(request.query["receipt"]) and client.front.forward(request))
    client.await_move()
    assert client.grants[0]["node"] != client.grants[-1]["node"]
    client.mint_on_time(1000)


def test_it_leaves_a_range_that_the_store_has_forgotten(world, driver):
    client = world.connect(driver, world.serve("--term=9s", layout=NARROW))
    client.await_full_term()
    (world.store / "ns-default" / f"node-{client.grants[0]['node']}").unlink()
    client.await_move()
    # The new range starts above all that the store may have forgotten.
    lead_ms = NARROW.unix_ms(client.mint(100))[-1] - now_ms()
    assert lead_ms > 0
    assert abs(client.health().lead_ms - lead_ms) < 2000 < lead_ms, "its health does not show the lead"


def test_a_service_that_refuses_every_receipt_fails_no_call(world, driver):
    def refuse(request):
        return (400, b"the receipt is unknown") if "receipt" in request.query else client.front.forward(request)

    client = world.connect(driver, world.serve(SHORT_TERM))
    client.front.answer = refuse
    grants = len(client.grants)
    while len(client.grants) < grants + 2:
        client.mint_for(0.1)


def test_it_is_told_that_the_pool_is_full(world, driver):
    service = world.serve(ONE_CLIENT)
    holder = world.connect(driver, service)
    greeting = world.connect(driver, service).greeting
    assert greeting.startswith("error UNAVAILABLE") and "full" in greeting
    holder.mint_on_time(1)


# What an operator sees


def test_it_reports_a_wrong_setting_at_once_and_shows_no_secret(world, driver):
    service = world.serve()
    client = world.connect(driver, service, token="hunter2")
    assert re.match("error REFUSED.*the token is missing or wrong", client.greeting)
    assert len(client.front.requests) == 1
    assert re.match("error.*100 bytes", world.connect(driver, service, name="x" * 101).greeting)
    greetings = [
        client.greeting,
        world.connect(driver, service, token="hunter2\nhunter2").greeting,
        world.connect(driver, service, urls=lambda urls: [urls[0].replace("//", "//me:hunter2@")]).greeting,
        world.connect(driver, service, urls=lambda urls: [urls[0].removeprefix("http://")]).greeting,
    ]
    assert all(greeting.startswith("error") and "hunter2" not in greeting for greeting in greetings), greetings


def test_a_changed_token_shows_in_its_health_and_in_two_lines_of_its_log(world, driver):
    client = world.connect(driver, world.serve("--term=12s"))
    client.await_full_term()
    health = client.health()
    assert (health.ready, health.node, health.error) == (True, int(client.grants[0]["node"]), None)
    assert health.lead_ms <= 1 and health.left_ms <= 12_001 and not client.log()

    client.front.answer = lambda request: client.front.forward(replace(request, headers={}))
    for _ in range(4):
        await_another(client.front.requests)
    health = client.health()
    assert health.ready and "401" in (health.error or ""), "its health does not show the error"
    assert len(client.log()) == 1 and "401" in client.log()[0], "an outage must log one line when it starts"

    client.front.answer = client.front.forward
    wait_until(lambda: client.health().error is None, 20)
    await_another(client.front.grants)
    assert len(client.log()) == 2, "an outage must log one line when it ends"


def test_it_names_itself(world, driver):
    service = world.serve()
    unnamed, name = world.connect(driver, service), "bücher + 100% shop"
    world.connect(driver, service, name=f" {name}\n")
    assert f"{unnamed.process.pid}@{socket.gethostname()}" in holders(world), "it has no name by default"
    assert name in holders(world), "it does not give its name"


# Snapshots, exits and tests


def test_closing_gives_the_node_back_and_ends_minting_and_asking(world, driver):
    service = world.serve(ONE_CLIENT, "--term=6s", layout=NARROW)
    client = world.connect(driver, service)
    client.await_full_term()
    # So that only what the client says can tell the service how far it has got.
    client.tell("clock 2500")
    client.mint(1)
    client.tell("clock 0")
    assert [client.tell(command) for command in ["ready", "close", "close", "ready"]] == ["true", "ok", "ok", "false"]
    assert client.try_mint(1)[1].startswith("error CLOSED") and client.tell("resume").startswith("error CLOSED")
    assert [request.status for request in client.front.requests if request.method == "DELETE"] == [204], "no release"
    requests = len(client.front.requests)

    heir = world.connect(driver, service)
    assert int(heir.grants[0]["floor"]) >= NARROW.decode(np.array([client.last_id]))[0], "its ticks were given again"
    time.sleep(2.5)
    assert len(client.front.requests) == requests


def test_it_tries_to_release_once_where_it_got_its_grant_and_lists_what_is_unanswered(world, driver):
    service = world.serve()
    client = world.connect(driver, service, service)
    (granter,) = (front for front in client.fronts if front.grants)
    (other,) = set(client.fronts) - {granter}
    other.answer = granter.answer = lambda request: threading.Event().wait()
    wait_until(lambda: granter.requests[-1].status is None)
    assert client.tell("close") == "ok"
    releases = [request for front in client.fronts for request in front.requests if request.method == "DELETE"]
    assert releases == granter.requests[-1:], "it must try once, at the copy that gave the grant"
    assert granter.requests[-2].attempts[-1] in releases[0].attempts


def test_while_suspended_it_holds_nothing_and_then_it_starts_as_a_new_client(world, driver):
    service = world.serve(ONE_CLIENT, SHORT_TERM)
    client = world.connect(driver, service)
    assert client.tell("resume") == "ok" and not client.has_moved()
    client.mint(100)
    assert [client.tell("suspend") for _ in range(2)] == ["ok", "ok"]
    assert (client.try_mint(1)[1] or "").startswith("error SUSPENDED"), "it mints while it is suspended"
    assert client.health() == Health(False, None, 0, 0, None)
    requests = len(client.front.requests)
    other = world.connect(driver, service)
    assert other.front.requests[0].status == 200
    other.mint_for(1.5)
    other.tell("close")
    assert len(client.front.requests) == requests

    client.front.answer_once(lambda request: (401, b""))
    assert client.tell("resume").startswith("error REFUSED") and client.tell("resume") == "ok"
    for request in client.front.requests[requests : requests + 2]:
        assert "receipt" not in request.query and len(request.attempts) == 1, "each clone would send the same"
    assert client.mint(100)[0] > other.last_id
    client.mint_for(3.5)


def test_it_does_not_keep_its_process_alive(world, driver):
    service = world.serve()
    client = world.connect(driver, service)
    service.freeze()
    wait_until(lambda: client.front.requests[-1].status is None)
    client.process.stdin.close()
    assert client.process.wait(3.5) == 0


def test_for_tests_it_needs_no_service_and_follows_the_tests_clock(world, driver):
    client = world.start(driver)
    # More than a tick holds. They are the IDs of the Rust crate's generator for tests.
    assert client.mint(4097)[[0, 1, 4096]].tolist() == [132271570944000000, 132271570944000001, 132271570948194304]
    client.tell("clock 86400000")
    assert client.tell(f"decode {client.mint(1)[0]}") == f"{START_OF_2027 + 86_400_000} 0 0"
    assert client.health().ready
    assert client.tell("suspend") == "ok" and client.try_mint(1)[1].startswith("error SUSPENDED")
    assert client.tell("resume") == "ok" and client.mint(1).size

    early = world.start(driver)
    early.tell(f"clock {-400 * 86_400_000}")
    assert early.try_mint(1)[1].startswith("error CLOCK")
