//! The function while its IDs are ahead of the clock.

use std::time::Duration;

use snowmint::{
    Generator,
    clock::ManualClock,
    store::{self, DirStore},
};

use super::{
    NEXT_ID, decode, false_clock, next_id, now_ms, numbers, place,
    session::{Session, wait_for_blocked},
    set_up,
    storm::{PAUSE, with_a_pause},
};
use crate::{
    Place,
    servers::{Postgres, Redis},
    wait_until,
};

/// Leaves the mark of node 1 half a minute ahead.
pub fn put_the_mark_ahead(place: &Place) {
    place.ok("reserve --nodes 1 --for a-lead --yes");
    place.ok("unreserve --nodes 1 --yes");
}

#[test]
fn a_lead_never_grows_and_unreserve_starts_above_it() {
    let postgres = Postgres::start();
    let place = place(&postgres, "sonyflake");
    // The namespace's term is far shorter than the lead.
    let holder = Generator::builder(place.layout).node(0).store(store::open(&place.url).unwrap());
    holder.term(Duration::from_secs(4)).build().unwrap().close().unwrap();
    put_the_mark_ahead(&place);
    postgres.psql(&place.ok("sql --mint --node 1"));

    let row = postgres.psql(
        "WITH rows AS MATERIALIZED (SELECT snowmint_next_id() AS id, clock_timestamp() AS after FROM generate_series(1, 50000))
         SELECT floor(extract(epoch FROM snowmint_time(min(id)) - statement_timestamp()) * 1000),
             floor(extract(epoch FROM max(snowmint_time(id) - after)) * 1000), count(DISTINCT id), max(id)
         FROM rows",
    );
    let [first_lead, greatest_lead, count, last] = numbers(&row);
    assert!(first_lead > 5000 && greatest_lead <= first_lead + 10 && count == 50_000, "{row}");

    place.ok("unreserve --nodes 1 --yes");
    assert!(place.first_time(1) > decode(place.layout, last.cast_unsigned()).unix_ms());
}

#[test]
fn it_starts_above_the_mark_in_a_store_of_another_kind() {
    let (postgres, redis) = (Postgres::start(), Redis::start());
    let place = Place::new(redis.url());
    let ahead = place.first_time(45);
    postgres.psql(&place.ok("sql --mint --node 45"));
    assert!(decode(place.layout, next_id(&postgres)).unix_ms() > ahead);
}

#[test]
fn a_lead_that_unreserve_would_not_cover_is_waited_out_or_refused() {
    let directory = tempfile::tempdir().unwrap();
    let place = Place::directory(directory.path());
    let mint_ahead = |node, ms| {
        let (time, store) = (now_ms() + ms, DirStore::new(directory.path()));
        let builder = Generator::builder(place.layout).node(node).store(store);
        builder.clock(ManualClock::at_unix_ms(time)).build().unwrap().next_id().unwrap();
        time
    };
    let mark = mint_ahead(1, 32_000);
    place.ok("sql --mint --node 1");
    assert!(mark <= now_ms() + 30_000 + place.layout.tick_ms());

    mint_ahead(2, 3_600_000);
    assert!(!place.refuses("sql --mint --node 2", "too far ahead").contains("CREATE"));
}

#[test]
fn two_million_cancelled_calls_do_not_overtake_a_paused_one() {
    for layout in ["classic", "time=41,node=1,sequence=21,epoch=2026-01-01"] {
        let postgres = Postgres::start();
        let place = place(&postgres, layout);
        put_the_mark_ahead(&place);
        postgres.psql(&with_a_pause(&place.ok("sql --mint --node 1")));
        let [mut pauser, mut paused] = [(); 2].map(|()| Session::open(&postgres));
        pauser.run(&format!("BEGIN; {PAUSE}"));
        paused.send(&format!("{NEXT_ID}, lastval()"));
        wait_for_blocked(&postgres, 1);

        // A call that is cancelled at the lock has drawn one word.
        let cancelled = "SELECT max(nextval('snowmint_sequence')) FROM (SELECT generate_series(1, 2000000)) AS calls";
        let [drawn] = numbers(&pauser.run(&format!("{cancelled}; COMMIT")));
        let [_, word] = numbers(&paused.rows());
        assert!(drawn < word, "{layout}: the sequence went back from {drawn} to {word}");
    }
}

#[test]
fn a_step_back_of_the_clock_ends_the_wait_at_a_full_tick() {
    // The server's minute has just begun, so nothing else ends the wait.
    let postgres = false_clock::start(-(now_ms() / 1000 % 60).cast_signed(), 1);
    let layout = set_up(&postgres, "time=41,node=6,sequence=1,tick=60000ms,epoch=2020-01-01");
    let first = next_id(&postgres);
    let mut session = Session::open(&postgres);
    session.send(&format!("SELECT max(id), now() - clock_timestamp() > '30 min' FROM ({NEXT_ID} AS id FROM generate_series(1, 2)) AS rows"));
    let waits = "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'";
    wait_until("it has filled the tick", || postgres.psql(waits) == "1");
    false_clock::shift(&postgres, -3600, 1);
    wait_until("it has its IDs", || postgres.psql(waits) == "0");
    let last = session.rows().strip_suffix("|t").unwrap().parse().unwrap();
    assert_eq!(decode(layout, last).unix_ms(), decode(layout, first).unix_ms() + 60_000);
}
