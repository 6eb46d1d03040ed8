"""Hardships that only one language has, with the programs in `programs`. Go's are in its own package."""

import subprocess
from itertools import cycle
from pathlib import Path

import pytest

from support import ENVIRONMENT, TOKEN, Front


@pytest.fixture
def front(world):
    front = Front(world.serve("--term=3s"))
    world.callback(front.close)
    return front


def endure(command, front, folder):
    variables = {**ENVIRONMENT, "SNOWMINT_TOKEN": TOKEN}
    ran = subprocess.run([*command, front.url], env=variables, cwd=folder, capture_output=True, text=True, timeout=90)
    assert (ran.returncode, ran.stdout) == (0, "ok\n"), ran.stderr


@pytest.mark.parametrize("hardship", ["full-pool", "full-heap", "redeploys"])
def test_java(all_drivers, front, tmp_path, hardship):
    *java, _ = all_drivers["java"]
    # With fewer processors, the JDK does without the common pool.
    endure([*java, "-XX:ActiveProcessorCount=4", "-Xmx16m", "Hardships", hardship], front, tmp_path)


@pytest.mark.parametrize(
    "hardship",
    ["busy-loop", "slow-turns", "busy-threads", "two-addresses", "throwing-logger", "careless-calls", "require"],
)
def test_javascript(all_drivers, front, world, tmp_path, hardship):
    node, driver = all_drivers["javascript"]
    if hardship == "throwing-logger":
        answers = cycle([front.forward, lambda request: (503, b"busy")])
        front.answer = lambda request: next(answers)(request)
    if hardship == "slow-turns":
        front.service = world.serve()
    endure([node, Path(driver).with_name("hardships.mjs"), hardship], front, tmp_path)
