"""Rust, the service and Python on one PostgreSQL namespace, under kills and restarts."""

import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import Service, get, gunicorn_of_ids, wait_until

COMMAND = os.environ.get("SNOWMINT_TEST_COMMAND")

SETTINGS = {
    "NAMESPACE": "fleet",
    # Eight processes need a node at a time, so each node soon passes from one program to another.
    "NODES": "0..12",
    "TERM": "3s",
    "CLAIM_TIMEOUT": "25s",
    # Ticks are long, so that two processes on one node are sure to mint in the same tick.
    "LAYOUT": "time=36,node=10,sequence=14,tick=100ms,epoch=2020-01-01T00:00:00Z",
}
IDS_PER_ROUND = 40_000


def whole_lines(text):
    """A process that is killed can leave half an ID at the end."""
    return [int(line) for line in text.split("\n")[:-1]]


def mint_until_killed():
    with subprocess.Popen([COMMAND, "mint", "-n", "1000000000"], stdout=subprocess.PIPE, text=True) as process:
        text = process.stdout.read(20 * IDS_PER_ROUND)
        process.kill()
        return whole_lines(text + process.stdout.read())


def fetch(service, restarted):
    """Asks for IDs all through the restart, and then for a round's worth more."""
    minted = []

    def ask():
        minted.extend(whole_lines(get(service.port, "/ids?n=1000") or ""))
        return len(minted)

    while not restarted.wait(0.02):
        ask()
    wanted = len(minted) + IDS_PER_ROUND
    wait_until(lambda: ask() >= wanted, f"IDs from {service.command}")
    return minted


def kill_a_worker(server):
    pid = server.process.pid
    workers = Path(f"/proc/{pid}/task/{pid}/children")
    wait_until(lambda: len(workers.read_text().split()) == 4, "four workers")
    os.kill(int(workers.read_text().split()[0]), signal.SIGKILL)


@pytest.mark.timeout(240)
@pytest.mark.skipif(not COMMAND, reason="set SNOWMINT_TEST_COMMAND to the path of the snowmint command")
def test_a_million_ids_are_distinct(shop, postgres, monkeypatch):
    for name, value in {"STORE": postgres.url, **SETTINGS}.items():
        monkeypatch.setenv(f"SNOWMINT_{name}", value)
    minted = []
    with ExitStack() as stack:
        copies = [stack.enter_context(Service(COMMAND, "serve", "--listen", "{address}")) for _ in range(2)]
        python = stack.enter_context(gunicorn_of_ids())
        for service in (*copies, python):
            service.wait_until_ready()
        restarts = [
            (copies[0], signal.SIGKILL),
            (python, signal.SIGKILL),
            (copies[1], signal.SIGTERM),
            (python, signal.SIGTERM),
            (copies[1], signal.SIGKILL),
        ]
        for victim, how in restarts:
            # Two clients keep more than one of gunicorn's workers busy.
            services, restarted = (*copies, python, python), threading.Event()
            with ThreadPoolExecutor(5) as pool:
                clients = [pool.submit(fetch, service, restarted) for service in services]
                clients.append(pool.submit(mint_until_killed))
                try:
                    kill_a_worker(python)
                    victim.stop(how)
                    victim.start()
                    victim.wait_until_ready()
                finally:
                    restarted.set()
            for client in clients:
                assert len(client.result()) >= IDS_PER_ROUND
                minted += client.result()
    total, repeats = len(minted), len(minted) - len(set(minted))
    assert total >= 1_000_000
    assert repeats == 0, f"{repeats} of {total} IDs are repeats"
