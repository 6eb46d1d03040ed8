//! Running the script: again, at once, on another node, and over the last release's function.

use std::thread;

use snowmint::Layout;

use super::{
    NEXT_ID, TINY, assert_fails, decode,
    leads::put_the_mark_ahead,
    next_id, place,
    session::{Session, wait_for_blocked},
};
use crate::{
    Place, released,
    servers::{Postgres, run},
    wait_until,
};

const MINT: &str = "sql --mint --node 1";

fn released_script(place: &Place) -> String {
    run(&mut place.command_of(&released::command(), MINT))
}

/// Runs `work` while sessions insert IDs as keys. None of their statements may fail.
fn under_load(postgres: &Postgres, work: impl FnOnce()) {
    postgres.psql(
        "CREATE TABLE IF NOT EXISTS orders (id bigint PRIMARY KEY DEFAULT snowmint_next_id(), n bool);
         CREATE TABLE IF NOT EXISTS stop (); DELETE FROM stop",
    );
    let load = |rows| {
        let mut session = Session::open(postgres);
        session.send(&format!(
            "DO $$ BEGIN WHILE NOT EXISTS (SELECT FROM stop) LOOP
               INSERT INTO orders (n) SELECT NULL FROM generate_series(1, {rows}); COMMIT; PERFORM pg_sleep(0.002);
             END LOOP; END $$"
        ));
        session
    };
    let wait_for_rows = || {
        let newest = || postgres.psql("SELECT max(id) FROM orders");
        let before = newest();
        wait_until("they mint", || newest() != before);
    };
    let mut sessions = [1, 1, 1, 200].map(load);
    wait_for_rows();
    work();
    wait_for_rows();
    postgres.psql("INSERT INTO stop DEFAULT VALUES");
    sessions.iter_mut().for_each(|session| drop(session.rows()));
}

/// Runs it four times in each of three sessions, as `psql` does: a statement at a time.
fn run_at_once(postgres: &Postgres, script: &str) {
    let mut sessions = [(); 3].map(|()| Session::open(postgres));
    thread::scope(|threads| {
        for session in &mut sessions {
            threads.spawn(move || session.run(&script.repeat(4)));
        }
    });
}

#[test]
fn many_run_it_at_once_in_a_new_database_and_under_load() {
    let postgres = Postgres::start();
    let place = place(&postgres, "classic");
    run_at_once(&postgres, &place.ok(MINT));
    under_load(&postgres, || run_at_once(&postgres, &place.ok(MINT)));
}

#[test]
fn a_schema_moves_to_another_node_under_load() {
    let postgres = Postgres::start();
    let place = place(&postgres, "classic");
    postgres.psql(&place.ok("sql --mint --node 1023"));
    put_the_mark_ahead(&place);
    let mark = place.first_time(1);
    for node in [0, 1, 1022] {
        let script = place.ok(&format!("sql --mint --node {node}"));
        let before = next_id(&postgres);
        under_load(&postgres, || drop(postgres.psql(&script)));
        let after = next_id(&postgres);
        let parts = decode(place.layout, after);
        assert!(after > before && parts.node() == node, "{parts:?}");
        assert!(node == 0 || parts.unix_ms() > mark, "{parts:?}");
    }
}

#[test]
fn a_second_database_does_not_get_a_node_by_accident() {
    let postgres = Postgres::start();
    let place = place(&postgres, "classic");
    postgres.psql(&place.ok(MINT));
    postgres.psql("CREATE DATABASE second");
    assert_fails(postgres.client("psql", "second"), &place.ok(MINT), "--for 'snowmint_next_id()'");
    assert_fails(postgres.client("psql", "second"), NEXT_ID, "does not exist");

    postgres.psql_in("second", &place.ok(&format!("{MINT} --for snowmint_next_id()")));
    postgres.psql_in("second", NEXT_ID);
}

#[test]
fn a_wrong_node_or_layout_is_refused_and_changes_nothing() {
    let (postgres, directory) = (Postgres::start(), tempfile::tempdir().unwrap());
    let place = place(&postgres, "classic");
    postgres.psql(&place.ok(MINT));
    let other = Place { layout: TINY.parse().unwrap(), ..Place::directory(directory.path()) };
    for script in [other.ok(MINT), other.ok("sql")] {
        assert_fails(postgres.client("psql", "postgres"), &script, "use that layout, or another");
    }
    assert_eq!(postgres.psql("SELECT snowmint_node(snowmint_next_id())"), "1");

    let _holder = place.build(3..4).unwrap();
    assert!(!place.refuses("sql --mint --node 3", "live holder").contains("CREATE"));
    place.refuses("sql --mint --node 1 --for another", "reserved already");
    place.refuses("sql --mint --node 1024", "0..1024");
    place.refuses("sql --mint", "--node");
    place.refuses("sql --spread", "--mint");
    Place { layout: Layout::TSID, ..place }.refuses("sql --mint --node 4", "has the layout");
}

#[test]
fn it_replaces_the_last_releases_function_under_load_and_for_good() {
    for (layout, leads) in [("classic", false), ("sonyflake", true)] {
        let postgres = Postgres::start();
        let place = place(&postgres, layout);
        if leads {
            put_the_mark_ahead(&place);
        }
        let old = released_script(&place);
        postgres.psql(&old);
        under_load(&postgres, || run_at_once(&postgres, &place.ok(MINT)));
        assert_fails(postgres.client("psql", "postgres"), &old, "of a later release");
        let is_new =
            format!("{NEXT_ID} > max(id) AND lastval() = currval('snowmint_sequence') FROM orders");
        assert_eq!(postgres.psql(&is_new), "t");
    }
}

#[test]
fn calls_that_began_in_the_last_releases_function_get_new_ids() {
    for layout in ["classic", "sonyflake"] {
        let postgres = Postgres::start();
        let place = place(&postgres, layout);
        put_the_mark_ahead(&place);
        postgres.psql(&released_script(&place));
        let mut ids = Vec::new();
        let mut keep = |row: String| ids.push(row.parse::<u64>().unwrap());

        // Until this transaction takes a lock, it does not learn that the function was replaced.
        let mut late = Session::open(&postgres);
        keep(late.run(&format!("{NEXT_ID}; BEGIN")));
        // The old function runs ahead of the mark.
        keep(postgres.psql("SELECT max(snowmint_next_id()) FROM generate_series(1, 20000)"));

        let mut upgrade = Session::open(&postgres);
        upgrade.run(&format!("BEGIN; {}", place.ok(MINT)));
        let mut blocked = [(); 6].map(|()| Session::open(&postgres));
        blocked.iter_mut().for_each(|session| session.send(NEXT_ID));
        wait_for_blocked(&postgres, blocked.len());
        upgrade.run("COMMIT");
        blocked.iter_mut().for_each(|session| keep(session.rows()));
        keep(postgres.psql(NEXT_ID));
        keep(late.run(NEXT_ID));
        keep(postgres.psql(NEXT_ID));

        ids[2..8].sort_unstable();
        assert!(ids.is_sorted_by(|a, b| a < b), "{layout}: {ids:?}");
        assert!(ids.iter().all(|id| decode(place.layout, *id).node() == 1), "{layout}: {ids:?}");
    }
}

#[test]
fn the_last_releases_script_does_not_replace_it_in_a_new_database() {
    let postgres = Postgres::start();
    let place = place(&postgres, "classic");
    postgres.psql(&place.ok(MINT));
    assert_fails(postgres.client("psql", "postgres"), &released_script(&place), "cannot change");
    assert_eq!(postgres.psql(&format!("{NEXT_ID} = lastval()")), "t");
}
