#!/usr/bin/env python3
"""Puts each known mistake back into a copy of the source, and checks that a test catches it.

Usage: tests/traps.py [WORD...]   (only the traps whose names have one of the words)
       tests/traps.py --check     (only checks that each trap still fits the source)
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COPY = ROOT / "target" / "traps"

ENGINE, STEP = "src/engine/mod.rs", "src/engine/step.rs"
LEASE, STORE = "src/ownership/lease/mod.rs", "src/simulation/store.rs"
LOAD_GRANT = "let grant = PackedGrant(self.state.grant.load(Acquire));"
LOAD_FLOOR = "let floor = Tick(self.state.floor.load(Relaxed));"
SIMULATION = "--lib simulation::no_fault"
KV_SESSION, KV_CHOICE = "src/store/key_value/session.rs", "src/store/key_value/choice.rs"
KEY_VALUE = "--lib key_value::tests::"
MYSQL, MYSQL_LOSS = "src/store/mysql/sql.rs", "--features cli --test key_value mysql_loss::on_mariadb"
REDIS_CONNECTION = "src/store/redis/connection.rs"
SERVE = "src/bin/snowmint/serve/"


def fleet(name):
    return f"--features postgres,redis --test fleet {name}"


def serve(name):
    return f"--features cli --test serve {name}"


def loom(name):
    return f"-p snowmint-loom-tests {name}"


# Name, file, the text to replace (however it is spaced), its replacement, the test that must fail.
TRAPS = [
    ("the word is written without a compare", ENGINE,
     "self.state.word.compare_exchange(word, run.last, AcqRel, Relaxed)",
     "Ok::<_, ()>((word, self.state.word.swap(run.last, AcqRel)))",
     loom("a_block_races_a_handle_across_a_tick")),
    ("the same, on real threads", ENGINE,
     "self.state.word.compare_exchange(word, run.last, AcqRel, Relaxed)",
     "Ok::<_, ()>((word, self.state.word.swap(run.last, AcqRel)))",
     "--test core threads::ten_million"),
    ("the clock is read before the word", ENGINE,
     "pub(crate) fn view(&self, clock: &impl Clock) -> View {",
     "pub(crate) fn view(&self, clock: &impl Clock) -> View {"
     " let clock = &crate::clock::ManualClock::at_unix_ms(clock.fresh_unix_ms());",
     loom("a_clock_that_only_ticks")),
    ("the word is written with no ordering", ENGINE,
     "run.last, AcqRel, Relaxed", "run.last, Relaxed, Relaxed", loom("a_clock_that_only_ticks")),
    ("a cached reading decides a refusal", ENGINE,
     "self.confirmed(UnixMs(clock.fresh_unix_ms()),", "self.confirmed(UnixMs(clock.unix_ms()),",
     "--test core a_stale_reading"),
    ("a user's cached reading opens a tick", ENGINE,
     "if !clock.is_prompt(Sealed) {", "if false {", "--test core a_users_cached_reading"),
    ("a jump forward is believed at once", ENGINE,
     "now.min(UnixMs(clock.fresh_unix_ms()))", "now", "--test core one_wild_reading"),
    ("the short way opens the word's own tick again", STEP,
     "tick > word.tick(geometry).max(floor)", "tick >= word.tick(geometry).max(floor)", loom("two_threads_race_to_open")),
    ("the short way ignores the floor", STEP,
     "tick > word.tick(geometry).max(floor)", "tick > word.tick(geometry)", loom("a_change_of_node")),
    ("the first word does not read as full", ENGINE,
     "State::new(Word::initial(&rules.geometry))", "State::new(Word(0))",
     "--test core the_first_tick"),
    ("the hot path ignores the window's lower edge", STEP,
     "&& self.geometry.start_of(tick).since(now) <= self.lead_ms + slack_ms", "", SIMULATION),
    ("a handle ignores the window's lower edge", "src/generator/local.rs",
     "(tick, engine.window(tick))", "(tick, UnixMs(0)..engine.window(tick).end)",
     "--test core a_handle_that_holds_a_block_obeys"),
    ("a handle does not notice close", "src/generator/shared.rs",
     "Stamp::change();", "", "--test core a_handle_keeps_its_block"),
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
    ("the floor is loaded before the grant", ENGINE,
     f"{LOAD_GRANT} {LOAD_FLOOR}", f"{LOAD_FLOOR} {LOAD_GRANT}",
     loom("a_change_of_node")),
    ("a released token is used again", LEASE,
     "token.unwrap_or(new_token)", "token.unwrap_or(Token(1))", SIMULATION),
    ("a repeated claim leaves its owner the old floor", LEASE,
     "self.state = State::Held { node, token, ceiling,",
     "let floor = if matches!(self.state, State::Held { .. }) { Tick(0) } else { floor };"
     " self.state = State::Held { node, token, ceiling,",
     "--lib simulation::a_claim_delivered_twice"),
    ("a claim whose answer was lost is not found again", LEASE,
     "token.unwrap_or(new_token)", "token.and(None).unwrap_or(new_token)", fleet("a_claim_whose_answer")),
    ("a grant is revoked without moving the word", ENGINE,
     "state.word.fetch_update(AcqRel, Acquire, skip); state.floor",
     "state.word.fetch_update(AcqRel, Acquire, |word| skip(word).and(Some(word))); state.floor",
     loom("a_revoked_grant")),
    ("a holder does not tell the store of a loss", LEASE,
     "forgotten.map(|(_, ceiling)| ceiling)", "None", "--test dir_store a_holder_whose_directory"),
    ("PostgreSQL's new identity goes unnoticed", "src/store/postgres/client.rs",
     "merged.is_none()", "false", fleet("twenty_lossy")),
    ("PostgreSQL trusts a promoted server with no history", "src/store/postgres/client.rs",
     "identity::promoted_by(connection).await?", "None", fleet("missed_even_the_namespace")),
    ("PostgreSQL spares an expired owner", "src/store/postgres/sql.rs",
     "OR floor >= {lift})", "OR floor >= {lift} OR true)", fleet("an_expired_owner_does_not")),
    ("a release lifts Redis under an unchecked clock", "src/store/redis/store.lua",
     "if given.action == 'release' then return reply end", "", fleet("a_wrong_server_clock")),
    ("time spent frozen counts as waiting", "src/clock/deadline.rs",
     "if gap < Self::FREEZE {", "if true {", fleet("frozen_past_its_term")),
    ("an old connection is tried first after a freeze", "src/store/remote/link.rs",
     "gap <= self.longest_gap", "true", fleet("frozen_past_its_term")),
    ("the lease asks for a term past the word", LEASE,
     "MARGIN_MS.div_ceil(", "millis(self.term).div_ceil(", "--lib simulation::a_crash_loop"),
    ("the lease asks only for a term past the clock", LEASE,
     "by_clock.max(by_word)", "by_clock", SIMULATION),
    ("a caller at the ceiling wakes nobody", "src/generator/os/holding.rs",
     "renewer.wake()", "_ = renewer", "--test dir_store a_caller_at_the_ceiling"),
    ("an old snapshot is trusted", STORE, "self.identity += 1;", "", SIMULATION),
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
    ("serve: every batch queues ahead of a single request", SERVE + "minter.rs",
     "Some(self.batch_queue.lock().await)", "None", serve("a_single_request_is_behind")),
    ("serve: the waits of an outage add up", SERVE + "minter.rs",
     "!self.ids.health().is_ready()", "false", serve("a_store_that_is_down")),
    ("serve: a batch's memory is freed before it is sent", SERVE + "batch.rs",
     "_share: share", "_share: share.and(None)", serve("absent_readers")),
    ("serve: a reply may stay unread for ever", SERVE + "socket.rs",
     "if written.is_ready() {", "if true {", serve("absent_readers")),
    ("serve: a stop drops the requests in flight", SERVE + "connections.rs",
     "let _ = connection.await;", "", serve("sigterm_finishes")),
    ("key-value: a claim ignores the lift", KV_SESSION,
     "floor.max(self.time_of(lift))", "floor", SIMULATION),
    ("key-value: a new identity is not a loss", KV_SESSION,
     "old.history.identity != identity ||", "", SIMULATION),
    ("key-value: a namespace that was lost whole looks new", KV_SESSION,
     "filter(|_| is_new)", "filter(|_| false)", SIMULATION),
    ("key-value: an owner who expired before a loss is spared", KV_SESSION,
     "owner.expiry > head.history.lost_at", "owner.expiry.0 > 0", SIMULATION),
    ("key-value: a try goes on under another identity", "src/store/key_value/link.rs",
     "seen.identity != reading.identity", "seen.identity != reading.identity && false", KEY_VALUE),
    ("key-value: a claim does not look for its own token", KV_CHOICE,
     "slot.owned_by(self.token).is_some()", "slot.owned_by(Token(0)).is_some()", KEY_VALUE),
    ("key-value: a crowd keeps to the lowest node", KV_CHOICE, "% equals", "% equals.min(1)", KEY_VALUE),
    ("key-value: a node outside the range is granted", "src/store/key_value/link.rs",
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
     "libc::MADV_WIPEONFORK", "libc::MADV_NORMAL", "--test process fork::a_raw_clone"),
    ("a fork handler that builds waits for the gate", "src/fork/gate.rs",
     "(!is_forking).then(lock)", "Some(lock())", "--test fork_handlers"),
    ("a child inherits a held lock", "src/fork/gate.rs",
     "HOLD_OVER_FORKS.install();", "", "--test process fork::a_child_forked_while"),
    ("a child inherits a dead ticker", "src/clock/ticker.rs",
     "FORGET_THREAD.install();", "", "--test process fork::the_ticker_keeps_time"),
    ("a child keeps its parent's file lock", "src/store/dir/file.rs",
     "lock::unlock(&self.file);", "", "--test process fork::a_living_child"),
]


def cargo_test(arguments):
    command = ["cargo", "test", "--profile", "mutants", *arguments.split()]
    if "--no-run" not in command:
        command += ["--", "--include-ignored"]
    environment = {**os.environ, "RUST_BACKTRACE": "0"}
    return subprocess.run(command, cwd=COPY, env=environment, capture_output=True, text=True)


def with_mistake(file, old, new):
    pattern = r"\s*".join(map(re.escape, old.split()))
    seeded, count = re.subn(pattern, lambda _: new, file.read_text())
    if count != 1:
        sys.exit(f"{file} has {count} places that match {old!r}")
    return seeded


def caught(path, old, new, test):
    file = COPY / path
    source = file.read_text()
    file.write_text(with_mistake(file, old, new))
    try:
        built = cargo_test(test + " --no-run")
        if built.returncode != 0:
            sys.exit(built.stderr)
        return cargo_test(test).returncode != 0
    finally:
        file.write_text(source)


def main():
    for _, path, old, new, _ in TRAPS:
        with_mistake(ROOT / path, old, new)
    if sys.argv[1:] == ["--check"]:
        print(f"all {len(TRAPS)} traps fit the source")
        return
    skipped = shutil.ignore_patterns("target", ".git", "fuzz")
    shutil.copytree(ROOT, COPY, ignore=skipped, dirs_exist_ok=True, copy_function=shutil.copy)
    traps = [trap for trap in TRAPS if any(word in trap[0] for word in sys.argv[1:] or [""])]
    for test in sorted({trap[-1] for trap in traps}):
        if cargo_test(test).returncode != 0:
            sys.exit(f"`cargo test {test}` fails with no trap set")
    missed = 0
    for name, *trap in traps:
        found = caught(*trap)
        missed += not found
        print(f"{'caught' if found else 'MISSED'}  {name}  ({trap[-1]})", flush=True)
    sys.exit(missed > 0)


main()
