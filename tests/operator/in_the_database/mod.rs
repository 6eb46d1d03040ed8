//! `snowmint sql --mint`, and the function that it makes.

mod false_clock;
mod installing;
mod leads;
mod recipes;
mod session;
mod storm;

use std::process::Command;

use session::Session;
use snowmint::{
    Layout, Parts,
    clock::{Clock, SystemClock},
};

use crate::{
    Place,
    servers::{PgBouncer, Port, Postgres, find, run},
    wait_until,
};

const TINY: &str = "time=41,node=6,sequence=4,epoch=2020-01-01";
const NEXT_ID: &str = "SELECT snowmint_next_id()";

fn place(postgres: &Postgres, layout: &str) -> Place {
    Place { layout: layout.parse().unwrap(), url: postgres.url() }
}

fn set_up(postgres: &Postgres, layout: &str) -> Layout {
    let place = place(postgres, layout);
    postgres.psql(&place.ok("sql --mint --node 45"));
    place.layout
}

fn next_id(postgres: &Postgres) -> u64 {
    postgres.psql(NEXT_ID).parse().unwrap()
}

fn decode(layout: Layout, id: u64) -> Parts {
    layout.decode(id.try_into().unwrap()).unwrap()
}

fn now_ms() -> u64 {
    SystemClock::new().unix_ms()
}

/// The columns of one row.
fn numbers<const N: usize>(row: &str) -> [i64; N] {
    Vec::from_iter(row.split('|').map(|number| number.parse().unwrap())).try_into().unwrap()
}

#[track_caller]
fn assert_fails(mut psql: Command, sql: &str, cause: &str) {
    let output = psql.args(["-X", "--command", sql]).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
}

#[test]
fn ids_rise_on_the_node_with_true_times_and_lastval_is_the_key_or_negative() {
    let postgres = Postgres::start();
    let others = [
        TINY,
        "time=40,zone=3,sequence=2,spare=2,rack=5,tick=7ms,epoch=2026-01-01",
        "time=41,node=1,sequence=21,epoch=2026-01-01",
        "time=41,node=2,sequence=20,epoch=2026-01-01",
        "time=30,node=1,sequence=32,tick=60s,epoch=2026-01-01",
        "time=62,sequence=1,epoch=0s",
    ];
    let private = ["js_safe", "mastodon", "sonyflake"];
    let presets = Layout::presets().map(|(name, _)| (name, !private.contains(&name)));
    let others = others.map(|text| (text, text.contains("sequence=20")));
    for (schema, (text, word_is_id)) in presets.chain(others).enumerate() {
        let directory = tempfile::tempdir().unwrap();
        let place = Place { layout: text.parse().unwrap(), ..Place::directory(directory.path()) };
        // A full tick of the last node carries into the time.
        let (layout, node) = (place.layout, place.layout.node_count() - 1);
        let (script, before) = (place.ok(&format!("sql --mint --node {node}")), now_ms());
        let rows = postgres.psql(&format!(
            "CREATE SCHEMA s{schema}; SET search_path = s{schema}; {script}
             {NEXT_ID}, lastval(), floor(extract(epoch FROM clock_timestamp()) * 1000)
             FROM generate_series(1, CASE WHEN '{text}' = 'classic' THEN 9000 ELSE 300 END)"
        ));
        let mut last = None;
        for [id, lastval, after] in rows.lines().map(numbers) {
            let parts = decode(layout, id.cast_unsigned());
            let true_times = before - layout.tick_ms()..=after.cast_unsigned();
            assert!(true_times.contains(&parts.unix_ms()), "{text}: {parts:?} at {after}");
            assert!(parts.node() == node && last.replace(id) < Some(id), "{text}: {parts:?}");
            assert!(if word_is_id { lastval == id } else { lastval < 0 }, "{text}: {lastval}");
        }
        assert!(last.is_some() && place.build(node..node + 1).is_err());
    }
}

#[test]
fn with_spread_rows_that_arrive_one_at_a_time_reach_every_shard() {
    let postgres = Postgres::start();
    let shards = |flag| {
        postgres.psql(&place(&postgres, "classic").ok(&format!("sql --mint --node 45{flag}")));
        postgres.psql(&format!(
            "SELECT count(DISTINCT id % 16) FROM ({NEXT_ID} AS id, pg_sleep(0.002) FROM generate_series(1, 400)) AS rows"
        ))
    };
    assert_eq!(["", " --spread"].map(shards), ["1", "16"]);
}

#[test]
fn a_role_with_no_rights_calls_it_through_pgbouncer_from_any_search_path() {
    let postgres = Postgres::start();
    let sql = place(&postgres, "classic").ok("sql --mint --node 45");
    let schema = "\"o'd %s \\ $body$\"";
    postgres.psql(&format!(
        "CREATE ROLE caller; CREATE SCHEMA {schema}; GRANT USAGE ON SCHEMA {schema} TO caller; SET search_path = {schema}; {sql}"
    ));
    let bouncer = PgBouncer::start(&postgres);
    let psql = || {
        let mut psql = postgres.server.command(&find("psql", "postgresql"));
        psql.args(["-qAt", &bouncer.url()]);
        psql
    };
    let call = format!("SET LOCAL ROLE caller; SELECT {schema}.snowmint_next_id()");
    let ids = [(); 6].map(|()| run(psql().args(["--command", &call])).parse::<u64>().unwrap());
    assert!(ids.is_sorted_by(|a, b| a < b), "{ids:?}");
    let reset = format!("SET LOCAL ROLE caller; SELECT setval($${schema}.snowmint_sequence$$, 1)");
    assert_fails(psql(), &reset, "permission denied");
}

#[test]
fn a_missing_right_is_an_error_whose_remedy_works() {
    let postgres = Postgres::start_with(&["statement_timeout=30s"]);
    set_up(&postgres, "classic");
    postgres.psql("CREATE ROLE app; REVOKE ALL ON ALL SEQUENCES IN SCHEMA public FROM PUBLIC");
    let (call, remedy) = (
        format!("SET ROLE app; {NEXT_ID}"),
        "GRANT USAGE ON SEQUENCE public.snowmint_sequence TO app",
    );
    assert_fails(postgres.client("psql", "postgres"), &call, remedy);
    // A plan that another role made lends no right.
    let planned = format!("{NEXT_ID}; {call}");
    assert_fails(postgres.client("psql", "postgres"), &planned, "permission denied");

    postgres.psql(remedy);
    let rows = postgres.psql(&format!("{call}, lastval()"));
    assert!(matches!(numbers(&rows), [id, lastval] if id == lastval), "{rows}");
}

#[test]
fn an_open_transaction_holds_back_neither_another_session_nor_the_script() {
    let postgres = Postgres::start_with(&["lock_timeout=5s"]);
    set_up(&postgres, "classic");
    let mut open = Session::open(&postgres);
    let first: u64 = open.run(&format!("BEGIN; {NEXT_ID}")).parse().unwrap();
    set_up(&postgres, "classic");
    assert!(next_id(&postgres) > first);
}

#[test]
fn an_expired_layout_is_an_error_that_does_no_lasting_harm() {
    let postgres = false_clock::start(0, 1);
    let layout = set_up(&postgres, TINY);
    let is_late = || postgres.psql("SELECT now() > '2095-01-01'") == "t";
    false_clock::shift(&postgres, 80 * 365 * 24 * 3600, 1);
    wait_until("the clock is ahead", is_late);
    assert_fails(postgres.client("psql", "postgres"), NEXT_ID, "expired at 2089-09-06");
    false_clock::shift(&postgres, 0, 1);
    wait_until("the clock is back", || !is_late());
    assert!(decode(layout, next_id(&postgres)).unix_ms() <= now_ms());

    place(&postgres, "time=30,node=6,sequence=4,epoch=2020-01-01")
        .refuses("sql --mint --node 45", "expired at 2020-01-13");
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
        assert!(postgres.psql_in(database, NEXT_ID).parse::<u64>().unwrap() > last);
    }
    assert!(next_id(&backup.restore()) > last);
    drop(postgres);
    let stale = standby.follow(Port::reserve().number());
    assert_fails(stale.client("psql", "postgres"), NEXT_ID, "cannot mint on a standby");
    stale.promote();
    assert!(next_id(&stale) > last);
}
