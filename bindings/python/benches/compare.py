"""Times one ID from snowmint and from other packages, on one thread. Install a release build first.

Each figure is the median of rounds that take turns, and includes the cost of Python's loop and call. The standard
library's time_ns() is there for scale: it is a call that only reads the clock.
"""

import platform
import statistics
import tempfile
import time
from itertools import repeat

import uuid_utils
from snowflake import SnowflakeGenerator
from sonyflake_turbo import SonyFlake

import snowmint

ROUNDS, CALLS = 21, 100_000


def nanoseconds_per_call(call):
    start = time.perf_counter_ns()
    for _ in repeat(None, CALLS):
        call()
    return (time.perf_counter_ns() - start) / CALLS


def compare(calls):
    for name, call in calls.items():
        # snowflake-id returns None when its tick is full.
        minted = [id for _ in range(CALLS) if (id := call()) is not None]
        assert len(set(minted)) == len(minted) > CALLS / 2, f"{name} repeats IDs"
    calls = {**calls, "time.time_ns": time.time_ns}
    rounds = [{name: nanoseconds_per_call(call) for name, call in calls.items()} for _ in range(ROUNDS)]
    medians = {name: statistics.median(times[name] for times in rounds) for name in calls}
    print(f"Python {platform.python_version()}, one thread, the tsc clock")
    for name, median in medians.items():
        speed, cost = medians["uuid-utils uuid7"] / median, median / medians["time.time_ns"]
        print(f"{name:48} {median:7.0f} ns {speed:6.2f} times uuid7's speed {cost:6.2f} times time_ns's cost")


def main():
    with (
        tempfile.TemporaryDirectory() as store,
        snowmint.Generator(store=store, namespace="bulk", layout="bulk") as bulk,
        snowmint.Generator(store=store, namespace="classic", layout="classic") as classic,
    ):
        snowmint.configure(store=store, namespace="default", layout="bulk")
        compare(
            {
                "snowmint next_id, bulk (no cap in reach)": bulk.next_id,
                "snowmint.next_id, the default generator, bulk": snowmint.next_id,
                "snowmint next_id, classic (capped at 244 ns)": classic.next_id,
                "uuid-utils uuid7": uuid_utils.uuid7,
                # One machine ID allows only 25,600 IDs a second, so it gets enough never to sleep.
                "sonyflake-turbo, 4,096 machine IDs": SonyFlake(*range(4096)).__next__,
                "snowflake-id": SnowflakeGenerator(1).__next__,
            }
        )
        snowmint.default_generator().close()


if __name__ == "__main__":
    main()
