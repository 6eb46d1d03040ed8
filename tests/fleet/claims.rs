//! Who gets which node.

use std::{collections::BTreeSet, thread, time::Duration};

use snowmint::clock::{Clock, SystemClock};

use crate::{
    assert_works, cases, connect, on_both,
    servers::Postgres,
    wait_until,
    worker::{Job, assert_no_duplicates, finish_with_no_duplicates, layout},
};

/// The server is new, so they also race to make the tables and the namespace.
#[test]
fn thirty_two_processes_claim_at_once_and_get_different_nodes() {
    on_both(|shared| {
        let job = Job { claim_timeout: Duration::from_secs(1), ..Job::new(shared.url(), 32) };
        finish_with_no_duplicates(cases::fill_the_pool_at_once(&job));
        assert!(shared.list().iter().all(|record| record.holder().is_none()));
    });
}

#[test]
fn a_fifth_process_on_a_pool_of_four_is_refused() {
    on_both(|shared| {
        shared.establish("default", layout());
        let job = Job { claim_timeout: Duration::from_millis(300), ..Job::new(shared.url(), 4) };
        let mut workers = Vec::from([(); 4].map(|()| job.start()));
        let failure = job.try_start().failure().unwrap();
        assert!(failure.contains("PoolFull") && failure.contains("0..4"), "{failure}");

        workers[2].finish();
        workers.push(job.start());
        assert_eq!(workers[4].node(), 2);
        finish_with_no_duplicates(workers);
    });
}

#[test]
fn a_holder_stopped_past_its_term_resumes_without_its_node() {
    on_both(|shared| {
        shared.establish("default", layout());
        let job = Job { term: Some(Duration::from_secs(3)), ..Job::new(shared.url(), 1) };
        let first = job.start();
        first.signal(libc::SIGSTOP);
        let mut second = job.start();
        let taken_at = second.minted()[0].1;

        first.signal(libc::SIGCONT);
        wait_until("the first mints or learns that its node has gone", || {
            first.time() >= taken_at + 500
                || first.refusals().iter().any(|refusal| refusal.contains("PoolFull"))
        });
        second.mint_a_while();
        assert_no_duplicates([&first, &second]);
        assert!(first.time() < taken_at);

        second.finish();
        first.mint_past(second.time());
        finish_with_no_duplicates([first, second]);
    });
}

#[test]
fn a_host_an_hour_ahead_is_refused_and_the_node_stays_usable() {
    on_both(|shared| {
        shared.establish("default", layout());
        let job = Job::new(shared.url(), 1);
        let mut before = job.start();
        before.finish();
        let records = shared.list();

        let wrong = Job { clock_ahead_ms: 3_600_000, ..job.clone() }.try_start();
        let failure = wrong.failure().unwrap();
        assert!(failure.contains("ClockSkew"), "{failure}");
        let times = failure.split([' ', ',']).filter(|word| word.ends_with('Z'));
        assert_eq!(BTreeSet::from_iter(times).len(), 2, "{failure}");
        assert_eq!(shared.list(), records);

        let after = job.start();
        assert!(after.minted()[0].1 <= SystemClock::new().unix_ms());
        finish_with_no_duplicates([before, wrong, after]);
    });
}

/// The update stands for an expired owner's renewal, which commits while the claim looks at its row.
#[test]
fn a_postgres_claim_that_races_a_late_renewal_takes_another_node() {
    let postgres = Postgres::start();
    assert_works(&postgres.url());
    postgres.psql("UPDATE snowmint_nodes SET token = 'late', expiry = now()");
    thread::scope(|threads| {
        let renewal = "UPDATE snowmint_nodes SET expiry = now() + '1 hour'; SELECT pg_sleep(1.5)";
        let renewal = threads.spawn(|| postgres.psql(renewal));
        wait_until("the renewal is under way", || {
            let asleep = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
            renewal.is_finished() || postgres.psql(asleep) == "1"
        });
        assert_eq!(connect(&postgres.url()).unwrap().health().node(), 1);
    });
}
