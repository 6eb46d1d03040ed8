"""The arguments of `cargo test` that run a test of each suite."""

SIMULATION = "--lib simulation::no_fault"


def fleet(name):
    return f"--features postgres,redis --test fleet {name}"


def serve(name):
    return f"--features cli --test serve {name}"


def loom(name):
    return f"-p snowmint-loom-tests {name}"
