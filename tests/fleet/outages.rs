//! Servers that die, and networks that go silent.

use std::{
    net::TcpListener,
    thread::{self, sleep},
    time::Duration,
};

use snowmint::{Layout, store::StoreErrorKind};

use crate::{
    assert_refused, assert_works, cases, connect, on_both,
    proxy::Proxy,
    servers::Postgres,
    shared::{self, Shared},
    worker::{Job, finish_with_no_duplicates, layout},
};

#[test]
fn the_server_is_killed_and_restarted_under_load() {
    on_both(|mut shared| {
        shared.establish("default", layout());
        let job = Job { term: Some(Duration::from_secs(4)), ..Job::new(shared.url(), 8) };
        let mut workers = Vec::from([(); 3].map(|()| job.start()));
        for _ in 0..2 {
            let highest = shared.list().iter().map(|record| record.mark_unix_ms()).max().unwrap();
            shared.server().kill();
            sleep(Duration::from_millis(300));
            shared.server().start();
            workers.push(job.start());
            // Only a grant from the new server reaches so far.
            workers.iter().for_each(|worker| worker.mint_past(highest + 700));
        }
        finish_with_no_duplicates(workers);
    });
}

/// A commit that waits shows itself by waiting for a standby that is not there.
#[test]
fn postgres_grants_only_after_a_synchronous_commit_whatever_its_default() {
    let mut postgres = Postgres::start_with(&["synchronous_commit=off"]);
    assert_works(&postgres.url());
    postgres.server.restart_with(&["--synchronous_standby_names=absent"]);
    let builder = shared::builder(&postgres.url(), Layout::CLASSIC).unwrap();
    let built = builder.nodes(..).claim_timeout(Duration::ZERO).build();
    assert_refused(built, StoreErrorKind::Unavailable, "no answer");
    let waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
    assert_eq!(postgres.psql(waiting), "1");
}

#[test]
fn the_default_term_rides_out_twenty_silent_seconds() {
    on_both(|mut shared| {
        shared.establish("default", layout());
        let proxy = Proxy::to(shared.server().port());
        let job = Job::new(shared.url(), 2);
        cases::ride_out_twenty_silent_seconds(&job, &proxy, shared.url_through(proxy.port()));
    });
}

/// A worker ends at any error that cannot be retried.
#[test]
fn a_silence_longer_than_the_term_gives_errors_to_retry_and_then_recovery() {
    on_both(|mut shared| {
        shared.establish("default", layout());
        let proxy = Proxy::to(shared.server().port());
        let job = Job { term: Some(Duration::from_secs(3)), ..Job::new(shared.url(), 1) };
        cases::outlast_a_silence(&job, &proxy, shared.url_through(proxy.port()));
    });
}

/// The next renewal is seconds away, so it is the release that finds the connection closed.
#[test]
fn a_connection_closed_while_idle_costs_no_call() {
    on_both(|shared| {
        shared.establish("default", Layout::CLASSIC);
        let ids = connect(&shared.url()).unwrap();
        sleep(Duration::from_millis(500));
        let closed = match &shared {
            Shared::Postgres(postgres) => postgres.psql(
                "SELECT count(pg_terminate_backend(pid, 10000)) FROM pg_stat_activity
                 WHERE application_name = 'snowmint'",
            ),
            Shared::Redis(redis) => redis.cli(&["CLIENT", "KILL", "TYPE", "normal"]),
        };
        assert_eq!(closed, "1");
        ids.close().unwrap();
        assert_eq!(shared.list()[0].holder(), None);
    });
}

#[test]
fn build_waits_for_a_server_that_holds_the_login_while_it_wakes() {
    on_both(|mut shared| {
        let proxy = Proxy::to(shared.server().port());
        proxy.set_silent(true);
        let url = shared.url_through(proxy.port());
        let build = thread::spawn(move || connect(&url));
        sleep(Duration::from_secs(15));
        proxy.set_silent(false);
        build.join().unwrap().unwrap().next_id().unwrap();
    });
}

/// The first five seconds are left out, since retries start at four a second.
#[test]
fn in_a_long_outage_a_holder_makes_about_one_connection_a_second() {
    on_both(|mut shared| {
        let (proxy, port) = (Proxy::to(shared.server().port()), shared.server().port());
        let builder = shared::builder(&shared.url_through(proxy.port()), Layout::CLASSIC).unwrap();
        let ids = builder.node(0).term(Duration::from_secs(2)).build().unwrap();
        let hangs_up = TcpListener::bind("127.0.0.1:0").unwrap();
        proxy.lead_to(hangs_up.local_addr().unwrap().port());
        shared.server().restart_with(&[]);
        let mut times = hangs_up.incoming().map(|_| std::time::Instant::now());
        let first = times.next().unwrap();
        let seconds = times.map(|time| (time - first).as_secs());
        let count = seconds.take_while(|second| *second < 15).filter(|second| *second >= 5).count();
        assert!(count <= 11, "{count} connections in ten seconds");
        drop(hangs_up);
        proxy.lead_to(port);
        crate::wait_until("minting resumes", || ids.try_next_id().is_ok());
    });
}
