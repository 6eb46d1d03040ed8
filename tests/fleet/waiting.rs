//! Crowds, lost answers and frozen processes.

use std::{collections::BTreeSet, sync::Barrier, thread, time::Duration};

use snowmint::Layout;

use crate::{
    assert_works, on_both,
    proxy::Proxy,
    servers::{PgBouncer, Postgres},
    shared::{self, Shared},
    wait_until,
    worker::{Job, finish_with_no_duplicates, layout},
};

/// With these settings the server sleeps for 20 ms before each flush of its log.
#[test]
fn two_hundred_generators_start_at_once_through_pgbouncer_on_a_slow_disk() {
    let postgres = Postgres::start_with(&["commit_delay=20000", "commit_siblings=0"]);
    let bouncer = PgBouncer::start(&postgres);
    let together = Barrier::new(200);
    let start = || {
        let builder = shared::builder(&bouncer.url(), Layout::CLASSIC).unwrap().nodes(0..200);
        together.wait();
        // A server that is short of CPU gets through such a crowd only after many calls have timed out.
        let ids = builder.claim_timeout(Duration::from_secs(240)).build().unwrap();
        ids.next_id().unwrap();
        ids
    };
    thread::scope(|threads| {
        let starts = [(); 200].map(|()| threads.spawn(start));
        let all = starts.map(|start| start.join().unwrap());
        // One that got in just ahead of the crowd may have had to claim again.
        wait_until("each mints on a node of its own", || {
            let minted = all.iter().filter_map(|ids| ids.next_id().ok());
            let nodes = minted.map(|id| Layout::CLASSIC.decode(id).unwrap().node());
            BTreeSet::from_iter(nodes) == (0..200).collect()
        });
        for ids in all {
            threads.spawn(|| drop(ids));
        }
    });
}

#[test]
fn a_generator_whose_claim_had_to_wait_starts_with_more_than_a_first_term() {
    let postgres = Postgres::start();
    assert_works(&postgres.url());
    let lock = postgres.open_session("BEGIN; SELECT FROM snowmint_namespaces FOR UPDATE");
    let builder = shared::builder(&postgres.url(), Layout::CLASSIC).unwrap().node(0);
    let build = thread::spawn(|| builder.build().unwrap().health().grant_left().unwrap());
    wait_until("the claim waits", || one_waits_for_a_lock(&postgres));
    thread::sleep(Duration::from_secs(1));
    drop(lock);
    let left = build.join().unwrap();
    assert!(left > Duration::from_secs(3), "{left:?}");
}

fn one_waits_for_a_lock(postgres: &Postgres) -> bool {
    postgres.psql("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'") == "1"
}

#[test]
fn a_lock_timeout_is_retried() {
    let postgres = Postgres::start();
    assert_works(&postgres.url());
    thread::scope(|threads| {
        let lock = "SELECT FROM snowmint_namespaces FOR UPDATE; SELECT pg_sleep(6)";
        threads.spawn(|| postgres.psql(lock));
        wait_until("the lock is held", || {
            postgres.psql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "1"
        });
        assert_works(&postgres.url());
    });
    let log = std::fs::read_to_string(postgres.server.directory().join("log")).unwrap();
    assert!(log.contains("lock timeout"));
}

/// The claim is committed, but its answer waits for a standby that is not there.
#[test]
fn a_claim_whose_answer_was_lost_is_found_and_kept() {
    let postgres = Postgres::start();
    let builder = || {
        let builder = shared::builder(&postgres.url(), Layout::CLASSIC).unwrap().node(0);
        builder.term(Duration::from_secs(600)).claim_timeout(Duration::from_secs(30))
    };
    // This records the term, so that the next commit is the claim itself.
    builder().build().unwrap().close().unwrap();
    let set_standby = |name| {
        postgres.psql(&format!("ALTER SYSTEM SET synchronous_standby_names = '{name}'"));
        postgres.psql("SELECT pg_reload_conf()");
    };
    set_standby("absent");
    thread::sleep(Duration::from_millis(500));
    let builder = builder();
    let build = thread::spawn(|| builder.build());
    wait_until("the first claim has timed out, and a second waits behind it", || {
        one_waits_for_a_lock(&postgres)
    });
    set_standby("");
    build.join().unwrap().unwrap().next_id().unwrap();
}

/// The worker is nearly always inside a call that waits for the next tick. Its connection is
/// dropped in silence while it is frozen, and it may wait only a second for a renewal.
#[test]
fn a_process_that_is_frozen_past_its_term_carries_on_when_it_thaws() {
    on_both(|mut shared: Shared| {
        shared.establish("default", layout());
        let network = Proxy::to(shared.server().port());
        let job = Job::new(shared.url_through(network.port()), 1);
        let worker = Job { term: Some(Duration::from_secs(4)), waits: true, ..job }.start();
        // Midway between two renewals.
        let renewed = shared.list();
        wait_until("it renews", || shared.list() != renewed);
        thread::sleep(Duration::from_millis(100));
        worker.signal(libc::SIGSTOP);
        network.cut_open_connections();
        thread::sleep(Duration::from_secs(5));
        worker.signal(libc::SIGCONT);
        worker.mint_past(shared.list()[0].mark_unix_ms());
        assert_eq!(worker.refusals(), [""; 0]);
        finish_with_no_duplicates([worker]);
    });
}
