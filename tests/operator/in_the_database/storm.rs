//! Sixteen sessions mint through cancelled statements, crashes, steps back of the clock and pauses.

use std::{env, fs, thread, time::Duration};

use super::{false_clock, place, session::Session};
use crate::wait_until;

/// Until its transaction ends, a caller that opens a tick stops just before its `setval`.
pub const PAUSE: &str = "SELECT FROM pg_advisory_xact_lock(1)";

const BATCH: u64 = 500;

/// The script, changed so that it obeys [`PAUSE`].
pub fn with_a_pause(script: &str) -> String {
    let pausing = "CREATE FUNCTION pausing_setval(words regclass, word bigint) RETURNS bigint LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN setval(words, word); END';";
    format!("{pausing}{}", replace(script, "word := setval(", "word := public.pausing_setval("))
}

#[track_caller]
fn replace(script: &str, old: &str, new: &str) -> String {
    assert!(script.contains(old), "the script has no {old:?}");
    script.replace(old, new)
}

struct Storm {
    layout: &'static str,
    /// How fast the server's clock runs. No lead lets a layout mint faster than its ticks allow.
    speed: u32,
}

const CLASSIC: Storm = Storm { layout: "classic", speed: 1 };
const SONYFLAKE: Storm = Storm { layout: "sonyflake", speed: 10 };
const ONE_NODE_BIT: Storm =
    Storm { layout: "time=41,node=1,sequence=8,epoch=2020-01-01", speed: 1 };

impl Storm {
    /// Commits at least `count` IDs, and returns how many of them are duplicates.
    fn duplicates(&self, count: u64, change: impl Fn(String) -> String) -> u64 {
        let mut postgres = false_clock::start(0, self.speed);
        let script = place(&postgres, self.layout).ok("sql --mint --node 1");
        postgres.psql(&with_a_pause(&change(script)));
        postgres.psql("CREATE TABLE ids (id bigint DEFAULT snowmint_next_id(), n bool)");
        let insert = format!("INSERT INTO ids (n) SELECT NULL FROM generate_series(1, {BATCH})");
        // A session goes on after an error. The short time limit cancels statements at any point.
        let round = format!(
            "\\set QUIET on\nSET statement_timeout = 3;\n{insert};\nRESET statement_timeout;\n\\set QUIET off\n{insert};\n"
        );
        postgres.server.write("work.sql", &round.repeat((count / BATCH + 1000) as usize));
        let [commits, errors] =
            ["commits", "errors"].map(|name| postgres.server.directory().join(name));
        let append = |path| fs::File::options().create(true).append(true).open(path).unwrap();
        let line = format!("INSERT 0 {BATCH}\n").len() as u64;
        let committed = || commits.metadata().unwrap().len() / line * BATCH;

        // The clock is true at first. Each later crash comes while the IDs lead it.
        for phase in 0..3 {
            let session = |_| {
                let mut psql = postgres.client("psql", "postgres");
                psql.args(["-X", "--file=work.sql"]);
                psql.stdout(append(&commits)).stderr(append(&errors)).spawn().unwrap()
            };
            let sessions = Vec::from_iter((0..16).map(session));
            let mint = |more| {
                let goal = committed() + more;
                while committed() < goal {
                    let before = committed();
                    wait_until("they mint", || committed() > before);
                }
            };
            let mut watcher = Session::open(&postgres);
            mint(count.div_ceil(6));
            let before = watcher.run("SELECT clock_timestamp()");
            false_clock::shift(&postgres, -3600 * phase, self.speed);
            let has_stepped = format!("SELECT clock_timestamp() < '{before}'");
            wait_until("the clock is back", || phase == 0 || watcher.run(&has_stepped) == "t");
            for _ in 0..3 {
                watcher.run(&format!("BEGIN; {PAUSE}"));
                let is_paused = "SELECT count(*) > 0 FROM pg_locks WHERE objid = 1 AND NOT granted";
                wait_until("a caller is paused", || watcher.run(is_paused) == "t");
                thread::sleep(Duration::from_millis(100));
                watcher.run("COMMIT");
                mint(count.div_ceil(18));
            }
            postgres.server.stop();
            sessions.into_iter().for_each(|mut session| drop(session.wait()));
            postgres.server.start();
        }

        let errors = fs::read_to_string(errors).unwrap();
        let mut errors = errors.lines().filter(|line| line.contains("ERROR")).peekable();
        assert!(errors.peek().is_some(), "no statement was cancelled");
        errors.for_each(|error| assert!(error.contains("canceling statement"), "{error}"));
        let counts = "SET work_mem = '500MB'; SELECT count(id), count(DISTINCT id) FROM ids";
        let [all, distinct] = super::numbers(&postgres.psql(counts)).map(i64::cast_unsigned);
        println!("{}: {all} IDs, {} duplicates", self.layout, all - distinct);
        assert!(all >= count);
        all - distinct
    }
}

/// `SNOWMINT_TEST_IDS=10000000` makes the long runs.
fn count() -> u64 {
    env::var("SNOWMINT_TEST_IDS").map_or(90_000, |count| count.parse().unwrap())
}

#[test]
fn no_id_repeats_on_classic() {
    assert_eq!(CLASSIC.duplicates(count(), |script| script), 0);
}

#[test]
fn no_id_repeats_on_sonyflake() {
    assert_eq!(SONYFLAKE.duplicates(count(), |script| script), 0);
}

#[test]
fn no_id_repeats_with_one_node_bit() {
    assert_eq!(ONE_NODE_BIT.duplicates(count(), |script| script), 0);
}

#[test]
fn ids_repeat_if_callers_open_ticks_side_by_side() {
    let key = i32::from_be_bytes(*b"snow");
    let shared = |script: String| {
        replace(&script, &format!("_lock({key},"), &format!("_lock_shared({key},"))
    };
    assert_ne!(CLASSIC.duplicates(count(), shared), 0);
}
