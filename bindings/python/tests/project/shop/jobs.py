"""A job for RQ, whose worker imports this only after it has forked."""

import snowmint


def mint():
    with open("minted", "a") as minted:
        print(snowmint.next_id(), file=minted)
