#!/usr/bin/env python3
"""Puts each known mistake back into a copy of the source, and checks that a test catches it.

Most traps share one build. A function that has a mistake gets a second body, which runs when the
variable TRAP has that trap's number. Any other trap gets a build of its own.

Each test first runs with no trap set. If it fails even then, it catches nothing.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import in_engine
import in_leases
import in_servers
import in_service

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
COPY = TARGET / "traps"

# Each row has a name, a file, the text to replace (however it is spaced), its replacement, and the test that must fail.
TRAPS = in_engine.TRAPS + in_leases.TRAPS + in_servers.TRAPS + in_service.TRAPS

# The start of a function as rustfmt writes it, up to the brace that opens its body.
FUNCTION = re.compile(r"^(?P<indent> *)(?:[\w():\"]+ )*fn \w+(?:(?!;\n)[^{])*\{$", re.MULTILINE)
SWITCH = """
    if {{
        extern crate std;
        static IS_SET: std::sync::LazyLock<bool> =
            std::sync::LazyLock::new(|| std::env::var("TRAP").as_deref() == Ok("{number}"));
        *IS_SET
    }} {{
        return {{ {body} }};
    }}
"""
# As in .ci/run, so that the dependencies are compiled once for both.
EVERYTHING = ["--workspace", "--all-features", "--exclude=snowmint-loom-tests", "--profile=dev"]
# A race does not show in every run.
TRIES = 3


class Trap(NamedTuple):
    number: int
    name: str
    path: str
    old: str
    new: str
    test: str

    def places(self, source):
        return [match.span() for match in re.finditer(r"\s*".join(map(re.escape, self.old.split())), source)]

    def seeded(self, source):
        [(start, end)] = self.places(source)
        return source[:start] + self.new + source[end:]

    def second_body(self, source):
        """Where to insert the body that has the mistake, and its text. None if there is no such place."""
        [(start, end)], seeded = self.places(source), self.seeded(source)
        for function in reversed(list(FUNCTION.finditer(source))):
            opening = function.end()
            closing = source.find(f"\n{function['indent']}}}", opening)
            if function.start() <= start and end <= closing:
                # A constant cannot read a variable, and two bodies may return two types.
                if re.search("const fn|-> .*impl ", function[0]) or seeded[:opening] != source[:opening]:
                    return None
                body = seeded[opening : closing + len(seeded) - len(source)]
                return opening, SWITCH.format(number=self.number, body=body)
        return None


def parse(test):
    """Splits the arguments of `cargo test` into the package, the target and the filters."""
    parser = argparse.ArgumentParser()
    parser.add_argument("-p", default="snowmint")
    parser.add_argument("--lib", action="store_true")
    parser.add_argument("--test")
    parser.add_argument("--features", help="ignored, since the build has them all")
    parser.add_argument("filters", nargs="*")
    given = parser.parse_args(test.split())
    return given.p, given.test or given.p.replace("-", "_"), given.filters


def build(tests):
    """Builds the copy, and returns the command that runs each test."""
    # The compiled dependencies are shared with the project's own build.
    environment = {**os.environ, "CARGO_BUILD_BUILD_DIR": str(TARGET), "CARGO_TARGET_DIR": str(COPY / "target")}
    environment.pop("CARGO_INCREMENTAL", None)
    parsed, programs = {test: parse(test) for test in tests}, {}
    for package in {package for package, _, _ in parsed.values()}:
        command = ["cargo", "test", "--no-run", "--message-format=json-render-diagnostics"]
        # The loom models keep the profile for tests, since they are slow unoptimised.
        command += EVERYTHING if package == "snowmint" else ["-p", package]
        # Cargo names its files after their settings. So an odd one keeps the mistakes out of the project's own files.
        command += [f"--config=profile.dev.package.{name}.codegen-units=255" for name in {"snowmint", package}]
        for target in {target for owner, target, _ in parsed.values() if owner == package}:
            command.append("--lib" if target == package.replace("-", "_") else f"--test={target}")
        built = subprocess.run(command, cwd=COPY, env=environment, capture_output=True, text=True)
        if built.returncode != 0:
            sys.exit(built.stderr)
        for message in map(json.loads, built.stdout.splitlines()):
            if message.get("executable") and message["profile"]["test"]:
                programs[message["target"]["name"]] = message["executable"]
    return {test: [programs[target], "--include-ignored", *filters] for test, (_, target, filters) in parsed.items()}


def passes(command, number=""):
    environment = {**os.environ, "RUST_BACKTRACE": "0", "TRAP": str(number)}
    return subprocess.run(command, cwd=COPY, env=environment, capture_output=True).returncode == 0


def is_caught(trap, commands):
    caught = not all(passes(commands[trap.test], trap.number) for _ in range(TRIES))
    print(f"{'caught' if caught else 'MISSED'}  {trap.name}  ({trap.test})", flush=True)
    return caught


def copy_with_second_bodies(traps, sources):
    """Returns the traps that got one."""
    shutil.rmtree(COPY, ignore_errors=True)
    skipped = shutil.ignore_patterns("target", ".git", "bindings", "fuzz")
    shutil.copytree(ROOT, COPY, ignore=skipped, copy_function=shutil.copy)
    bodies = {trap: body for trap in traps if (body := trap.second_body(sources[trap.path]))}
    # From the end of each file, so that the earlier places stay where they are.
    for trap, (place, body) in sorted(bodies.items(), key=lambda item: item[1], reverse=True):
        text = (COPY / trap.path).read_text()
        (COPY / trap.path).write_text(text[:place] + body + text[place:])
    return list(bodies)


def is_caught_in_own_build(trap, source):
    file = COPY / trap.path
    before = file.read_text()
    file.write_text(trap.seeded(source))
    caught = is_caught(trap, build([trap.test]))
    file.write_text(before)
    return caught


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""], help="only the traps whose names have one of the words")
    parser.add_argument("--check", action="store_true", help="only check that each trap still fits the source")
    given = parser.parse_args()

    traps = [Trap(number, *fields) for number, fields in enumerate(TRAPS)]
    traps = [trap for trap in traps if any(word in trap.name for word in given.words)]
    if not traps:
        sys.exit("no trap has such a name")
    sources = {trap.path: (ROOT / trap.path).read_text() for trap in traps}
    counts = {trap: len(trap.places(sources[trap.path])) for trap in traps}
    if misfits := [f"{trap.path} has {n} places that match {trap.old!r}" for trap, n in counts.items() if n != 1]:
        sys.exit("\n".join(misfits))
    if given.check:
        print(f"all {len(traps)} traps fit the source")
        return

    switched = copy_with_second_bodies(traps, sources)
    commands = build({trap.test for trap in traps})
    # Many of the tests mostly wait.
    with ThreadPoolExecutor(3) as pool:
        passes_untrapped = dict(zip(commands, pool.map(passes, commands.values()), strict=True))
        tested = [trap for trap in traps if passes_untrapped[trap.test]]
        for trap in traps:
            if trap not in tested:
                print(f"UNTESTED  {trap.name}  ({trap.test} fails with no trap set)", flush=True)
        caught = sum(pool.map(lambda trap: is_caught(trap, commands), [trap for trap in tested if trap in switched]))
    caught += sum(is_caught_in_own_build(trap, sources[trap.path]) for trap in tested if trap not in switched)
    print(f"{caught} of {len(traps)} traps were caught; {len(switched)} shared one build")
    sys.exit(caught < len(traps))


main()
