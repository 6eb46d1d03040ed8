"""Today's clients with the last release's service. `check` runs that release's clients with today's service."""

import os
from itertools import cycle

import numpy as np

RELEASED = os.environ["SNOWMINT_RELEASED_COMMAND"]


def test_no_call_fails_while_a_balancer_has_old_and_new_copies(world, driver):
    old, new = world.serve("--term=4s", command=RELEASED), world.serve("--term=4s")
    clients = [world.connect(driver, old), world.connect(driver, new)]
    assert "upgrade" in clients[0].tell("bounds - -")
    batches = []
    for copies in [[old], [old, new], [new]]:
        for client in clients:
            turns, grants = cycle(copies), len(client.grants)
            client.front.answer = lambda it, turns=turns: next(turns).send(it.method, it.path, it.headers)
        # A grant from before the change lasts four seconds.
        for _ in range(10):
            for client in clients:
                batches.append(client.mint(100))
                client.mint_for(0.25)
        assert len(client.grants) > grants
        assert clients[1].tell("bounds - -") == f"0 {2**63 - 1}"
    ids = np.concatenate(batches)
    assert len(np.unique(ids)) == len(ids)
    assert clients[0].tell("bounds - -") == f"0 {2**63 - 1}"


def test_closing_does_not_mind_an_old_copy(world, driver):
    client = world.connect(driver, world.serve(command=RELEASED))
    assert client.tell("close") == "ok" and client.front.requests[-1].status == 405
