"""Lets the mixed fleet drive the Python package, which leases from the store in its variables."""

import sys

import snowmint

with snowmint.Generator() as ids:
    print("ok", flush=True)
    for line in sys.stdin:
        for count in line.split()[1:]:
            try:
                print(" ".join(map(str, ids.take(int(count)))), flush=True)
            except snowmint.MintError as error:
                print("error", error, flush=True)
