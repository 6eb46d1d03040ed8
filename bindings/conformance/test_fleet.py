"""All the clients in one namespace, beside Rust and Python processes that lease."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

from support import COMMAND, ENVIRONMENT, closed_port, wait_until

IDS, ROUNDS = 20_000_000, 24
# So few that nodes change hands all the time.
NODES = "0..10"


class Redis:
    """It saves only when it is told to, so a restart loses every later write."""

    def __init__(self, directory):
        with closed_port() as free:
            self.port = str(free.getsockname()[1])
        self.directory, self.url = directory, f"redis://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        command = ["redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.directory, stdout=subprocess.DEVNULL)
        wait_until(lambda: self.run("PING") == "PONG")

    def run(self, *command):
        return subprocess.run(["redis-cli", "-u", self.url, *command], capture_output=True, text=True).stdout.strip()

    def kill(self):
        self.process.kill()
        self.process.wait()


def take(member, count):
    """A member may be refused for a while after a fault, and must then go on by itself."""
    batches = []

    def has_all():
        left = count - sum(map(len, batches))
        ids, error = member.try_mint(left // 2, left - left // 2)
        batches.append(ids)
        return error is None

    wait_until(has_all)
    return np.concatenate(batches)


def test_a_mixed_fleet_repeats_no_id_while_copies_die_and_the_store_loses_commits(world, all_drivers, tmp_path):
    redis = Redis(tmp_path)
    world.callback(redis.kill)
    world.store = redis.url
    copies = [world.serve(f"--nodes={NODES}") for _ in range(2)]
    clients = {name: world.connect(driver, *copies) for name, driver in all_drivers.items()}
    share = -(-IDS // ROUNDS // (len(clients) + 2))

    settings = {"SNOWMINT_STORE": redis.url, "SNOWMINT_NODES": NODES, "SNOWMINT_MAX_WAIT": "1m"}
    python = world.start([sys.executable, Path(__file__).parent / "drivers/driver.py"], **settings)
    # It mints only as fast as its output is read.
    rust = subprocess.Popen([COMMAND, "mint", f"-n={IDS}"], env={**ENVIRONMENT, **settings}, stdout=subprocess.PIPE)
    world.callback(rust.wait)
    world.callback(rust.kill)

    def take_from_rust():
        return np.fromstring(b"".join(islice(rust.stdout, share)), np.int64, sep=" ")

    def disturb(number):
        if number % 2:
            copy = copies[number // 2 % 2]
            copy.kill()
            copy.start()
        elif number % 6 == 0:
            assert redis.run("SAVE") == "OK"
        elif number % 6 == 4:
            redis.kill()
            redis.start()

    batches, moves = [], 0
    with ThreadPoolExecutor(len(clients) + 2) as pool:
        for number in range(ROUNDS):
            minting = [pool.submit(take, member, share) for member in [python, *clients.values()]]
            minting.append(pool.submit(take_from_rust))
            disturb(number)
            batches += [batch.result() for batch in minting]
            # Leaves time for the members to find out about the fault.
            time.sleep(1)
            if number % 6 == 5:
                name = list(clients)[number // 6 % len(clients)]
                moves += bool(clients[name].has_moved())
                clients[name].kill()
                clients[name] = world.connect(all_drivers[name], *copies)

    ids = np.sort(np.concatenate(batches))
    duplicates = np.count_nonzero(np.diff(ids) == 0)
    print(f"{len(ids)} IDs, {duplicates} duplicates")
    assert len(ids) >= IDS and duplicates == 0
    assert moves, "no fault reached a client"
