//! `snowmint sql --mint`, and the function that it makes.

use std::{env, fs, process::Command, thread};

use snowmint::{
    Layout,
    clock::{Clock, SystemClock},
};

use crate::{
    Place,
    servers::{PgBouncer, Postgres, find, libfaketime, run},
    wait_until,
};

const TINY: &str = "time=41,node=6,sequence=4,epoch=2020-01-01";

/// The function that blogs and issue trackers pass around, for [`TINY`].
const USUAL: &str = "CREATE SEQUENCE usual;
    CREATE OR REPLACE FUNCTION snowmint_next_id() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN
      RETURN (floor(date_part('epoch', clock_timestamp()) * 1000)::bigint - 1577836800000) << 10 | nextval('usual') % 16;
    END $$";

fn place(postgres: &Postgres, layout: &str) -> Place {
    Place { layout: layout.parse().unwrap(), url: postgres.url() }
}

fn set_up(postgres: &Postgres, layout: &str) -> Layout {
    let place = place(postgres, layout);
    postgres.psql(&place.ok("sql --mint --node 45"));
    place.layout
}

fn next_id(postgres: &Postgres) -> u64 {
    postgres.psql("SELECT snowmint_next_id()").parse().unwrap()
}

#[track_caller]
fn assert_fails(mut psql: Command, sql: &str, cause: &str) {
    let output = psql.args(["-X", "--command", sql]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
}

/// A server whose clock can be shifted.
fn with_a_false_clock() -> Postgres {
    let mut postgres = Postgres::start();
    shift(&postgres, 0);
    let (library, file) = (libfaketime(), postgres.server.directory().join("shift"));
    let variables = [
        ("LD_PRELOAD", library.to_str().unwrap()),
        ("FAKETIME_TIMESTAMP_FILE", file.to_str().unwrap()),
        ("FAKETIME_CACHE_DURATION", "1"),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
    ];
    postgres.server.environment = variables.map(|(name, value)| (name.into(), value.into())).into();
    postgres.restart_cleanly();
    postgres
}

fn shift(postgres: &Postgres, seconds: i64) {
    let directory = postgres.server.directory();
    postgres.server.write("shift.new", &format!("{seconds:+}"));
    fs::rename(directory.join("shift.new"), directory.join("shift")).unwrap();
}

#[test]
fn ids_rise_on_the_reserved_node_with_true_times_in_any_layout() {
    for text in
        [TINY, "sonyflake", "time=40,zone=3,sequence=2,spare=2,rack=5,tick=7ms,epoch=2026-01-01"]
    {
        let postgres = Postgres::start();
        let layout = set_up(&postgres, text);
        let before = SystemClock::new().unix_ms();
        let rows = postgres.psql("SELECT snowmint_next_id(), floor(extract(epoch FROM clock_timestamp()) * 1000) FROM generate_series(1, 600)");
        let rows = rows.lines().map(|row| row.split_once('|').unwrap());
        let mut last = None;
        for (id, after) in rows.map(|(id, after)| (id.parse().unwrap(), after.parse().unwrap())) {
            let parts = layout.decode(id).unwrap();
            assert!(
                (before - layout.tick_ms()..=after).contains(&parts.unix_ms()),
                "{parts:?} at {after}"
            );
            assert!(parts.node() == 45 && last.replace(id) < Some(id), "{parts:?}");
        }
        assert!(place(&postgres, text).build(45..46).is_err());
    }
}

#[test]
fn it_starts_above_the_nodes_mark_and_can_be_set_up_twice() {
    let (postgres, redis) = (Postgres::start(), crate::servers::Redis::start());
    let place = Place::new(redis.url());
    let (ahead, sql) = (place.first_time(45), place.ok("sql --mint --node 45"));
    postgres.psql(&sql);
    let first = next_id(&postgres);
    assert!(place.layout.decode(first.try_into().unwrap()).unwrap().unix_ms() > ahead);
    assert_eq!(place.ok("sql --mint --node 45"), sql);
    postgres.psql(&sql);
    assert!(next_id(&postgres) > first);

    let other = self::place(&postgres, TINY).ok("sql --mint --node 45");
    assert_fails(postgres.client("psql", "postgres"), &other, "use that layout, or another schema");
    let _holder = place.build(3..4).unwrap();
    assert!(!place.refuses("sql --mint --node 3", "live holder").contains("CREATE"));
    place.refuses("sql --mint --node 45 --for another", "reserved already");
    place.refuses("sql --mint", "--node");
    Place { layout: Layout::TSID, ..place }.refuses("sql --mint --node 4", "has the layout");
}

#[test]
fn a_role_with_no_rights_calls_it_through_pgbouncer_from_any_search_path() {
    let postgres = Postgres::start();
    let sql = place(&postgres, "classic").ok("sql --mint --node 45");
    postgres.psql(&format!(
        "CREATE ROLE caller; CREATE SCHEMA \"o'd %s\"; GRANT USAGE ON SCHEMA \"o'd %s\" TO caller; SET search_path = \"o'd %s\"; {sql}"
    ));
    let bouncer = PgBouncer::start(&postgres);
    let psql = || {
        let mut psql = postgres.server.command(&find("psql", "postgresql"));
        psql.args(["-qAt", &bouncer.url()]);
        psql
    };
    let call = "SET LOCAL ROLE caller; SELECT \"o'd %s\".snowmint_next_id()";
    let ids = [(); 6].map(|()| run(psql().args(["--command", call])).parse::<u64>().unwrap());
    assert!(ids.is_sorted_by(|a, b| a < b), "{ids:?}");
    for sequence in ["counter", "offset"] {
        let sql =
            format!("SET LOCAL ROLE caller; SELECT setval('\"o''d %s\".snowmint_{sequence}', 1)");
        assert_fails(psql(), &sql, "permission denied");
    }
}

#[test]
fn an_open_transaction_holds_no_other_session_back() {
    let postgres = Postgres::start_with(&["lock_timeout=1ms"]);
    set_up(&postgres, "classic");
    thread::scope(|threads| {
        threads.spawn(|| {
            assert_fails(
                postgres.client("psql", "postgres"),
                "SELECT snowmint_next_id(); SELECT pg_sleep(120)",
                "canceling",
            )
        });
        let sleeper = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
        wait_until("it has minted", || postgres.psql(&format!("SELECT 1 {sleeper}")) == "1");
        let minted =
            postgres.client("psql", "postgres").args(["-c", "SELECT snowmint_next_id()"]).output();
        postgres.psql(&format!("SELECT pg_cancel_backend(pid) {sleeper}"));
        assert!(minted.unwrap().status.success());
    });
}

#[test]
fn an_expired_layout_is_an_error_that_does_no_lasting_harm() {
    let postgres = with_a_false_clock();
    let layout = set_up(&postgres, TINY);
    shift(&postgres, 80 * 365 * 24 * 3600);
    let call = "SELECT pg_sleep(1.5); SELECT snowmint_next_id()";
    wait_until("the clock is ahead", || postgres.psql("SELECT now() > '2095-01-01'") == "t");
    assert_fails(postgres.client("psql", "postgres"), call, "expired at 2089-09-06");
    shift(&postgres, 0);
    wait_until("the clock is back", || postgres.psql("SELECT now() > '2095-01-01'") == "f");
    assert!(
        layout.decode(next_id(&postgres).try_into().unwrap()).unwrap().unix_ms()
            <= SystemClock::new().unix_ms()
    );
}

#[test]
fn it_goes_on_above_its_ids_after_a_dump_a_restore_and_a_promotion() {
    let postgres = Postgres::start();
    set_up(&postgres, TINY);
    next_id(&postgres);
    let dumps = ["--inserts", "--schema-only"]
        .map(|flag| run(postgres.client("pg_dump", "postgres").arg(flag)));
    let [backup, standby] = [(); 2].map(|()| postgres.back_up());
    let fill_ticks = "SELECT max(snowmint_next_id()) FROM generate_series(1, 5000)";
    let last: u64 = postgres.psql(fill_ticks).parse().unwrap();

    for (dump, database) in dumps.iter().zip(["whole", "empty"]) {
        postgres.psql(&format!("CREATE DATABASE {database}"));
        postgres.psql_in(
            database,
            &String::from_iter(dump.split_inclusive('\n').filter(|line| !line.starts_with('\\'))),
        );
        assert!(
            postgres.psql_in(database, "SELECT snowmint_next_id()").parse::<u64>().unwrap() > last
        );
    }
    assert!(next_id(&backup.restore()) > last);
    drop(postgres);
    let stale = standby.follow(crate::servers::Port::reserve().number());
    assert_fails(stale.client("psql", "postgres"), "SELECT snowmint_next_id()", "ERROR");
    stale.promote();
    assert!(next_id(&stale) > last);
}

#[test]
fn a_step_back_of_the_clock_ends_the_wait_at_a_full_tick() {
    let postgres = with_a_false_clock();
    set_up(&postgres, "time=41,node=6,sequence=1,tick=60000ms,epoch=2020-01-01");
    let three_ticks = "SELECT count(snowmint_next_id()) FROM generate_series(1, 6)";
    let mut session =
        postgres.client("psql", "postgres").args(["-Xqc", three_ticks]).spawn().unwrap();
    let taken = "SELECT last_value > 2 FROM snowmint_counter";
    wait_until("it has filled a tick", || postgres.psql(taken) == "t");
    shift(&postgres, -3600);
    wait_until("it has its IDs", || session.try_wait().unwrap().is_some());
    assert!(session.wait().unwrap().success());
}

/// Sixteen sessions insert IDs through cancelled statements, crashes and a step back of the clock.
/// Returns how many of the committed IDs are duplicates.
fn duplicates_in_a_storm(function: Option<&str>, count: u64) -> u64 {
    let mut postgres = with_a_false_clock();
    set_up(&postgres, TINY);
    postgres.psql(&format!(
        "CREATE TABLE ids (id bigint DEFAULT snowmint_next_id(), n bool); {}",
        function.unwrap_or("")
    ));
    let insert = "INSERT INTO ids (n) SELECT NULL FROM generate_series(1, 500)";
    // A session goes on after an error. The short time limit cancels statements at any point.
    let round = format!(
        "SET statement_timeout = 3; {insert}; {insert};\nRESET statement_timeout;\n{insert};\n"
    );
    postgres.server.write("work.sql", &round.repeat(2000));
    let minted =
        |postgres: &Postgres| postgres.psql("SELECT count(*) FROM ids").parse::<u64>().unwrap();
    let rows = |postgres: &Postgres| {
        postgres.psql("SELECT pg_relation_size('ids') / 8192 * 226").parse::<u64>().unwrap()
    };

    // While the clock is right, the layout allows only 16,000 IDs a second.
    for (shift_to, goal) in [(0, 20_000), (-3600, count / 2), (-7200, count)] {
        let session = |_| {
            let mut psql = postgres.client("psql", "postgres");
            psql.args(["-Xq", "--file=work.sql"])
                .stderr(std::process::Stdio::null())
                .spawn()
                .unwrap()
        };
        let sessions = Vec::from_iter((0..16).map(session));
        let before = rows(&postgres);
        wait_until("they mint", || rows(&postgres) > before + 4000);
        shift(&postgres, shift_to);
        while rows(&postgres) < goal || minted(&postgres) < goal {
            thread::sleep(std::time::Duration::from_secs(1));
        }
        postgres.server.stop();
        sessions.into_iter().for_each(|mut session| drop(session.wait()));
        postgres.server.start();
    }
    postgres
        .psql("SET work_mem = '500MB'; SELECT count(id) - count(DISTINCT id) FROM ids")
        .parse()
        .unwrap()
}

/// `SNOWMINT_TEST_IDS=10000000` makes it a long run.
#[test]
fn sixteen_sessions_repeat_no_id_where_the_usual_function_does() {
    let count = env::var("SNOWMINT_TEST_IDS").map_or(400_000, |count| count.parse().unwrap());
    assert_eq!(duplicates_in_a_storm(None, count), 0);
    let duplicates = duplicates_in_a_storm(Some(USUAL), count);
    println!("the usual function repeated {duplicates} of about {count}");
    assert_ne!(duplicates, 0);
}
