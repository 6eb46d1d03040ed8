#!/usr/bin/env python3
"""Puts each known mistake back into a copy of the source, and checks that a test catches it.

Most traps share one build. A function that has a mistake gets a second body, which runs when the
variable TRAP has that trap's number. Any other trap gets a build of its own.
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

ROOT = Path(__file__).resolve().parent.parent
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
COPY = TARGET / "traps"

ENGINE, STEP = "src/engine/mod.rs", "src/engine/step.rs"
FORMULA, STATE = "src/engine/formula.rs", "src/engine/state.rs"
LEASE, STORE = "src/ownership/lease/mod.rs", "src/simulation/store.rs"
LOAD_GRANT = "let grant = PackedGrant(self.grant.load(Acquire));"
LOAD_FLOOR = "let floor = Tick(self.floor.load(Relaxed));"
SIMULATION = "--lib simulation::no_fault"
KV_SESSION, KV_CHOICE = "src/store/key_value/session.rs", "src/store/key_value/choice.rs"
KEY_VALUE = "--lib key_value::tests::"
MYSQL, MYSQL_LOSS = "src/store/mysql/sql.rs", "--features cli --test key_value mysql_loss::on_mariadb"
REDIS_CONNECTION = "src/store/redis/connection.rs"
SERVE = "src/bin/snowmint/serve/"
POOL, CLIENTS = "src/grants/pool.rs", "--lib simulation::grants"


def fleet(name):
    return f"--features postgres,redis --test fleet {name}"


def serve(name):
    return f"--features cli --test serve {name}"


def loom(name):
    return f"-p snowmint-loom-tests {name}"


# Name, file, the text to replace (however it is spaced), its replacement, the test that must fail.
TRAPS = [
    ("the word is written without a compare", STATE,
     "self.word.compare_exchange(word, run.last, AcqRel, Relaxed)",
     "Ok::<_, ()>((word, self.word.swap(run.last, AcqRel)))",
     loom("a_block_races_a_handle_across_a_tick")),
    ("the same, on real threads", STATE,
     "self.word.compare_exchange(word, run.last, AcqRel, Relaxed)",
     "Ok::<_, ()>((word, self.word.swap(run.last, AcqRel)))",
     "--test core threads::ten_million"),
    ("the clock is read before the word", ENGINE,
     "pub(crate) fn view(&self, clock: &impl Clock) -> View {",
     "pub(crate) fn view(&self, clock: &impl Clock) -> View {"
     " let clock = &crate::clock::ManualClock::at_unix_ms(clock.fresh_unix_ms());",
     loom("a_clock_that_only_ticks")),
    ("the word is written with no ordering", STATE,
     "run.last, AcqRel, Relaxed", "run.last, Relaxed, Relaxed", loom("a_clock_that_only_ticks")),
    ("a cached reading decides a refusal", ENGINE,
     "geometry, UnixMs(clock.fresh_unix_ms()));", "geometry, UnixMs(clock.unix_ms()));",
     "--test core a_stale_reading"),
    ("a user's cached reading opens a tick", ENGINE,
     "now, || None, want", "now, || Some(state.view(word, || now)), want", "--test core a_users_cached_reading"),
    ("a jump forward is believed at once", ENGINE,
     "now.min(UnixMs(clock.fresh_unix_ms()))", "now", "--test core one_wild_reading"),
    ("the formula opens the word's own tick again", FORMULA,
     "if moved == 0 {", "if false {", loom("two_threads_race_to_open")),
    ("the formula ignores the floor", FORMULA, "tick > floor.0 &&", "", loom("a_new_node")),
    ("the formula ignores a change of node", FORMULA,
     "&& (word ^ grant) & self.node_mask == 0", "", loom("a_new_node")),
    ("a busy tick's CAS compares a later word", ENGINE,
     "commit(word, now, formula.next(word, now, || None, want))",
     "{ let run = formula.next(word, now, || None, want); commit(state.word(), now, run) }", loom("from_a_busy_tick")),
    ("one generator's pass serves another on its word", "src/generator/mod.rs",
     ".wrapping_add(Arc::as_ptr(&self.shared).addr() as u64)", "", "--test core a_closed_sharer"),
    ("a call reads the stamp after its check", "src/generator/mod.rs",
     "let pass = self.pass(); self.shared.check()?;", "self.shared.check()?; let pass = self.pass();", loom("races_a_stop")),
    ("a handle reads the stamp after its check", "src/generator/local.rs",
     "{ key } else { !key }", "{ self::key(now, Stamp::current()) } else { !key }", loom("races_a_suspension")),
    ("the stamp changes with no ordering", "src/fork/stamp.rs",
     "Self::STEP, Release", "Self::STEP, crate::sync::Ordering::Relaxed", loom("races_a_stop")),
    ("the first word does not read as full", STATE,
     "Word::initial(geometry).0", "0",
     "--test core the_first_tick"),
    ("a call ignores the window's lower edge", STEP,
     "&& self.excess_ms(tick, now) <= slack_ms", "", SIMULATION),
    ("a handle ignores the window's lower edge", "src/generator/local.rs",
     "(tick, engine.window(tick))", "(tick, UnixMs(0)..engine.window(tick).end)",
     "--test core a_handle_that_holds_a_block_obeys"),
    ("a handle does not notice close", "src/generator/shared.rs",
     "Relaxed); Stamp::change();", "Relaxed);", "--test core a_handle_keeps_its_block"),
    ("the slack is lowered without opening a tick", ENGINE,
     "let run = step.outcome?;",
     "if step.outcome.is_err() { state.slack_ms.fetch_min("
     "self.rules.excess_ms(self.rules.position(view), view.now), Relaxed); }"
     " let run = step.outcome?;",
     SIMULATION),
    ("an inherited floor counts as a rollback", STEP,
     "(tick > floor).then_some(event)", "Some(event)", SIMULATION),
    ("Spare goes under the floor", STEP, "&& clock > floor", "", SIMULATION),
    ("Spare releases its last tick, not its highest", ENGINE,
     "state.high_water.fetch_max(from.0, Relaxed);", "", SIMULATION),
    ("the same, in the model", ENGINE,
     "state.high_water.fetch_max(from.0, Relaxed);", "", loom("closing_reports")),
    ("the ceiling is not checked", STEP, "if tick > ceiling {", "if false {", SIMULATION),
    ("the grant is stored with no ordering", ENGINE,
     "ceiling, geometry).0, Release);", "ceiling, geometry).0, Relaxed);", loom("a_change_of_node")),
    ("the floor is loaded before the grant", STATE,
     f"{LOAD_GRANT} {LOAD_FLOOR}", f"{LOAD_FLOOR} {LOAD_GRANT}",
     loom("a_change_of_node")),
    ("a released token is used again", LEASE,
     "wish.token.unwrap_or(request.token)", "wish.token.unwrap_or(Token(1))", SIMULATION),
    ("a repeated claim leaves its owner the old floor", LEASE,
     "engine.grant(node, floor, ceiling);",
     "engine.grant(node, if held.ceiling > Tick(0) { Tick(0) } else { floor }, ceiling);",
     "--lib simulation::a_claim_delivered_twice"),
    ("a claim whose answer was lost is not found again", LEASE,
     "wish.token.unwrap_or(request.token)", "request.token", fleet("a_claim_whose_answer")),
    ("a grant is revoked without moving the word", ENGINE,
     "state.word.fetch_update(AcqRel, Acquire, skip); state.floor",
     "state.word.fetch_update(AcqRel, Acquire, |word| skip(word).and(Some(word))); state.floor",
     loom("a_revoked_grant")),
    ("a holder does not tell the store of a loss", LEASE,
     "forgotten: wish.forgotten", "forgotten: None", "--test dir_store a_holder_whose_directory"),
    ("PostgreSQL's new identity goes unnoticed", "src/store/postgres/client.rs",
     "now, change.is_loss)", "now, false)", fleet("twenty_lossy")),
    ("PostgreSQL trusts a promoted server with no history", "src/store/postgres/client.rs",
     "identity::promoted_by(connection).await?", "None", fleet("missed_even_the_namespace")),
    ("PostgreSQL spares an expired owner", "src/store/postgres/sql.rs",
     "OR floor >= {lift})", "OR floor >= {lift} OR true)", "--features postgres --lib postgres_store_conforms_whatever"),
    ("PostgreSQL's recovery goes unnoticed", "src/store/postgres/identity.rs",
     "filter(|ms| *ms > 0)", "filter(|_| false)", fleet("started_without_its_signal_file")),
    ("a move leaves the mark behind", "src/store/admin/handover.rs",
     "mark: old.mark.max(new.mark),", "mark: new.mark,", "--features cli --test operator the_lead_of_a_new_redis"),
    ("a copy's token stays as it was", LEASE,
     "held.token.next(request.token)", "held.token", SIMULATION),
    ("a retry's grant is used", LEASE,
     "if held.proposed.is_some() {", "if false {", SIMULATION),
    ("an older record is no loss", LEASE,
     "is_forgotten: true", "is_forgotten: false", fleet("finds_an_older_record")),
    ("a handle keeps its block through a suspension", "src/generator/local.rs",
     "if turns != self.turns {", "if false {", "--test dir_store a_handle_drops_its_block"),
    ("a release lifts Redis under an unchecked clock", "src/store/redis/store.lua",
     "if given.action == 'release' then return reply end", "", fleet("a_wrong_server_clock")),
    ("time spent frozen counts as waiting", "src/clock/deadline.rs",
     "if gap < Self::FREEZE {", "if true {", fleet("frozen_past_its_term")),
    ("an old connection is tried first after a freeze", "src/store/remote/link.rs",
     "used.elapsed().unwrap_or_default() <= self.longest_gap", "used.elapsed().is_ok()", fleet("frozen_past_its_term")),
    ("the lease asks for a term past the word", LEASE,
     "MARGIN_MS.div_ceil(", "millis(self.term).div_ceil(", "--lib simulation::a_crash_loop"),
    ("the lease asks only for a term past the clock", LEASE,
     "by_clock.max(by_word)", "by_clock", SIMULATION),
    ("a caller at the ceiling wakes nobody", "src/generator/os/holding.rs",
     "renewer.wake()", "_ = renewer", "--test dir_store a_caller_at_the_ceiling"),
    ("an old snapshot is trusted", STORE, "self.server.identity += 1;", "", SIMULATION),
    ("a claim's mark is not written", "src/store/dir/session.rs",
     "let grant = self.set_mark(&mut held, mark)?;",
     "held.grant.ceiling = mark; let grant = held.grant;", "--test dir_store two_hundred_kills"),
    ("a node's file is not locked", "src/store/dir/session.rs",
     "if !file.try_lock()? {", "if false {", "--test dir_store twelve_processes"),
    ("Sentinel is asked only on connecting", REDIS_CONNECTION,
     "let before = sentinels.follow(&mut self.wire, &self.dialer).await?;",
     "if true { return Ok(script.invoke_async(&mut self.wire.redis).await?); }"
     " let before = sentinels.primary().await?;", fleet("a_planned_fail_over")),
    ("Sentinel is not asked after the call", REDIS_CONNECTION,
     "if after == before {", "if true {", fleet("a_grant_is_not_used_if")),
    ("a Sentinel with two addresses votes twice", "src/store/redis/panel.rs",
     "old != new", "old != new || true", fleet("a_majority_of_sentinels")),
    ("a cluster's primary is believed about itself", REDIS_CONNECTION,
     "self.confirm_primary(is_importing).await.map(|()| reply)", "Ok(reply)",
     fleet("a_primary_that_was_replaced")),
    ("a client's range is released with the node", POOL,
     "session.release(node, token, grant.ceiling)?; Ok(Grant {", "session.release(node, token, grant.floor)?; Ok(Grant {", CLIENTS),
    ("a client's forgotten grant lifts nothing", POOL, "forgotten = Some(last.ceiling);", "", CLIENTS),
    ("a client's forgotten grant goes unseen under a holder", POOL, "found != Found::default() &&", "false &&", CLIENTS),
    ("a crash loop of clients takes whole terms", POOL, "if is_in_lower_half || is_far_ahead {", "if true {", CLIENTS),
    ("serve: a client lifts a directory by a short range", POOL,
     "if forgotten.is_some() {", "if false {", serve("grants::on_a_directory")),
    ("serve: new clients fill the queue for grants", SERVE + "grants.rs",
     "wish.has_receipt() ||", "true ||", serve("new_clients_leave_room")),
    ("serve: every batch queues ahead of a single request", SERVE + "minter.rs",
     "Some(self.batch_queue.lock().await)", "None", serve("a_single_request_is_behind")),
    ("serve: the waits of an outage add up", SERVE + "minter.rs",
     "if !health.is_ready() {", "if false {", serve("requests_wait_side_by_side")),
    ("serve: requests wait in a known outage", SERVE + "minter.rs",
     "and_then(|_| health.reason())", "and_then(|_| None)", serve("a_known_outage")),
    ("serve: silent clients keep the spare places", SERVE + "overflow.rs",
     "self.places.available_permits() == 0", "false", serve("silent_clients_past_the_limit")),
    ("serve: a batch is minted for a client that has gone", SERVE + "socket.rs",
     "== Poll::Ready(0)", "== Poll::Ready(2)", serve("a_batch_ends_after_its_client")),
    ("serve: a batch's memory is freed before it is sent", SERVE + "batch.rs",
     "_share: Some(share)", "_share: Some(share).and(None)", serve("absent_readers")),
    ("serve: a reply may stay unread for ever", SERVE + "socket.rs",
     "if written.is_ready() {", "if true {", serve("absent_readers")),
    ("serve: a large batch comes from the allocator", SERVE + "batch.rs",
     "MmapMut::map_anon(size).map_err(no_room)?", "vec![0_u8; size]", serve("batches_leave_no_memory")),
    ("serve: the end of a client's input ends its request", SERVE + "connections.rs",
     "http.half_close(true);", "", serve("shut_its_sending_side")),
    ("serve: a stop drops the requests in flight", SERVE + "connections.rs",
     "let _ = connection.await;", "", serve("sigterm_finishes")),
    ("key-value: a claim ignores the lift", KV_SESSION,
     "floor.max(self.time_of(lift))", "floor", SIMULATION),
    ("key-value: a killed holder's mark is ignored", KV_SESSION,
     "{ record.floor } else { record.mark };", "{ record.floor } else { UnixMs(0) };",
     "--test key_value on_mariadb::killed_holders_are_replaced"),
    ("key-value: a new identity is not a loss", KV_SESSION,
     "old.history.identity != identity ||", "", SIMULATION),
    ("key-value: a namespace that was lost whole looks new", KV_SESSION,
     "filter(|_| is_new)", "filter(|_| false)", SIMULATION),
    ("key-value: an owner who expired before a loss is spared", KV_SESSION,
     "own.expiry, floor)", "own.expiry.plus(u64::MAX), floor)", "--lib key_value_store_conforms"),
    ("key-value: a try goes on under another identity", "src/store/key_value/attempt.rs",
     "seen.identity != reading.identity", "seen.identity != reading.identity && false", KEY_VALUE),
    ("key-value: a claim does not look for its own token", KV_CHOICE,
     "slot.owned_by(self.token).is_some()", "slot.owned_by(Token(0)).is_some()", KEY_VALUE),
    ("key-value: a crowd keeps to the lowest node", KV_CHOICE, "% equals", "% equals.min(1)", KEY_VALUE),
    ("key-value: a node outside the range is granted", "src/store/key_value/attempt.rs",
     ".filter(|node| nodes.contains(node))", "", KEY_VALUE),
    ("key-value: a stale read passes for a loss", KV_SESSION, "if is_behind {", "if false {", KEY_VALUE),
    ("key-value: a drop voids a claim that raced with it", KV_SESSION,
     "expiry, holder }), 0);", "expiry, holder }), record.void_after);", KEY_VALUE),
    ("MySQL: the identity is only the server's id", MYSQL,
     "{uuid}, @@global.server_id, @@hostname, @@port, @@datadir,",
     "LEFT({uuid}, 0), @@global.server_id,", MYSQL_LOSS),
    ("MySQL: an emptied table looks new", "src/store/mysql/client.rs",
     "Some(_) => Some(now),", "Some(_) => None,", MYSQL_LOSS),
    ("MySQL: a replica that missed the tables looks new", MYSQL,
     "@@global.gtid_slave_pos <> ''", "0", MYSQL_LOSS),
    ("MySQL: commits that are not flushed are trusted", MYSQL, "UUID_SHORT() >> 24", "NULL", MYSQL_LOSS),
    ("MySQL: a loaded dump is not noticed", "src/store/mysql/client.rs",
     "let is_restored = last_creation.is_some() &&", "let is_restored = false &&",
     "--features cli --test key_value a_dump_is_noticed_on_mariadb"),
    ("MySQL: a swap lands on another server", MYSQL, "{write} AND @snowmint_same", "{write}",
     "--features cli --lib mysql_store_conforms_on_mariadb"),
    ("Kubernetes: an update brings a deleted Lease back", "src/store/kubernetes/leases.rs",
     "Some(uid.into())", "Some(uid[..0].into())", "--features cli --lib kubernetes_store_conforms"),
    ("sharers may differ in policy", "src/ownership/registry.rs",
     "entry.engine.rules.rollback != rules.rollback", "false", "--test core a_live_sharers"),
    ("a fork is not noticed", "src/fork/process.rs",
     "let old = slot().load(Acquire); if is_ours(old) {", "let old = slot().load(Acquire); if true {",
     "--test process fork::a_child_can_use_nothing"),
    ("a raw clone is not noticed", "src/fork/process.rs",
     "libc::MADV_WIPEONFORK", "libc::MADV_NORMAL", "--test process a_raw_clone"),
    ("a fork handler that builds waits for the gate", "src/fork/gate.rs",
     "(!is_forking).then(lock)", "Some(lock())", "--test fork_handlers"),
    ("a child inherits a held lock", "src/fork/gate.rs",
     "HOLD_OVER_FORKS.install();", "", "--test process fork::a_child_forked_while"),
    ("a child inherits a dead ticker", "src/clock/ticker.rs",
     "FORGET_THREAD.install();", "", "--test process fork::the_ticker_keeps_time"),
    ("a child keeps its parent's file lock", "src/store/dir/file.rs",
     "lock::unlock(&self.file);", "", "--test process fork::a_living_child"),
]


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
EVERYTHING = ["--workspace", "--all-features", "--exclude=snowmint-loom-tests"]
# A race does not show in every run.
TRIES = 3


class Trap(NamedTuple):
    number: int
    name: str
    path: str
    old: str
    new: str
    test: str

    def place(self, source):
        places = list(re.finditer(r"\s*".join(map(re.escape, self.old.split())), source))
        if len(places) != 1:
            sys.exit(f"{self.path} has {len(places)} places that match {self.old!r}")
        return places[0].span()

    def seeded(self, source):
        start, end = self.place(source)
        return source[:start] + self.new + source[end:]

    def second_body(self, source):
        """Where to insert the body that has the mistake, and its text. None if there is no such place."""
        (start, end), seeded = self.place(source), self.seeded(source)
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
        command = ["cargo", "test", "--no-run", "--profile=dev", "--message-format=json-render-diagnostics"]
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
    parser.add_argument("--skip", action="append", default=[], metavar="WORD", help="not the traps that have this word")
    parser.add_argument("--check", action="store_true", help="only check that each trap still fits the source")
    parser.add_argument("--tests-pass", action="store_true", help="do not first run the tests with no trap set")
    given = parser.parse_args()

    traps = [Trap(number, *fields) for number, fields in enumerate(TRAPS)]
    sources = {trap.path: (ROOT / trap.path).read_text() for trap in traps}
    for trap in traps:
        trap.place(sources[trap.path])
    if given.check:
        print(f"all {len(traps)} traps fit the source")
        return
    traps = [trap for trap in traps if any(word in trap.name for word in given.words)]
    traps = [trap for trap in traps if not any(word in trap.name for word in given.skip)]
    if not traps:
        sys.exit("no trap has such a name")

    switched = copy_with_second_bodies(traps, sources)
    commands = build({trap.test for trap in traps})
    # Many of the tests mostly wait.
    with ThreadPoolExecutor(3) as pool:
        controls = {} if given.tests_pass else commands
        for test, passed in zip(controls, pool.map(passes, controls.values()), strict=True):
            if not passed:
                sys.exit(f"`cargo test {test}` fails with no trap set")
        caught = list(pool.map(lambda trap: is_caught(trap, commands), switched))
    caught += [is_caught_in_own_build(trap, sources[trap.path]) for trap in traps if trap not in switched]
    print(f"{sum(caught)} of {len(caught)} traps were caught; {len(switched)} shared one build")
    sys.exit(not all(caught))


main()
