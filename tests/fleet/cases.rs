//! Cases that are the same on every store. `tests/key_value` runs them too.

use std::{
    collections::BTreeSet,
    thread::sleep,
    time::{Duration, Instant},
};

use crate::{
    proxy::Proxy,
    shared, wait_until,
    worker::{Job, Worker, finish_with_no_duplicates},
};

/// Starts a worker for each node at the same moment, and checks that each gets a node of its own.
pub fn fill_the_pool_at_once(job: &Job) -> Vec<Worker> {
    let mut workers = Vec::from_iter((0..job.pool).map(|_| job.spawn()));
    workers.iter().for_each(Worker::wait_until_ready);
    workers.iter_mut().for_each(Worker::go);
    for worker in &workers {
        worker.wait_for_start();
        assert_eq!(worker.failure(), None);
    }
    workers.last().unwrap().mint_a_while();
    assert_eq!(BTreeSet::from_iter(workers.iter().map(Worker::node)), (0..job.pool).collect());
    workers
}

/// The silence begins at the worst time: just before a renewal is due. `job` has the default term
/// and a pool of two nodes, and reaches the store directly.
pub fn ride_out_twenty_silent_seconds(job: &Job, proxy: &Proxy, url_through_proxy: String) {
    let mark = || shared::list(&job.url, &job.namespace).unwrap()[0].mark_unix_ms();
    let cut_off = Job { url: url_through_proxy, ..job.clone() }.start_with_full_term();
    sleep(Duration::from_millis(4500));
    proxy.set_silent(true);
    let end = Instant::now() + Duration::from_secs(20);
    let (before, mut newcomer) = (mark(), job.spawn());
    newcomer.go();
    sleep(end.saturating_duration_since(Instant::now()));
    assert!(mark() < before + 10_000, "the network was not silent");
    proxy.set_silent(false);

    cut_off.mint_past(before);
    assert_eq!(cut_off.refusals().first(), None);
    assert_eq!([cut_off.node(), newcomer.node()], [0, 1]);
    finish_with_no_duplicates([cut_off, newcomer]);
}

/// A holder is cut off until another has taken its node, and then goes on with a second node.
/// `job` has a pool of one node, and reaches the store directly.
pub fn outlast_a_silence(job: &Job, proxy: &Proxy, url_through_proxy: String) {
    let cut_off = Job { url: url_through_proxy, pool: 2, ..job.clone() }.start();
    proxy.set_silent(true);

    let successor = job.start();
    wait_until("calls are refused, and the health says why", || {
        let last = cut_off.refusals().pop().unwrap_or_default();
        last.contains("GrantEnded") && last.contains("Unavailable")
    });
    assert!(cut_off.time() < successor.minted()[0].1);

    proxy.set_silent(false);
    cut_off.mint_past(successor.time());
    assert_eq!([cut_off.node(), successor.node()], [1, 0]);
    finish_with_no_duplicates([cut_off, successor]);
}

/// One holder is in the backup. Another is not, and is paused, so only the first can show the
/// restore. A newcomer then gets the paused holder's node.
pub fn notice_an_older_record<T>(job: &Job, back_up: impl Fn() -> T, restore: impl Fn() -> T) {
    let marks = || {
        Vec::from_iter(
            shared::list(&job.url, &job.namespace).unwrap().iter().map(|it| it.mark_unix_ms()),
        )
    };
    let witness = job.start();
    back_up();
    let (saved, paused) = (marks(), job.start());
    paused.signal(libc::SIGSTOP);
    wait_until("the first has renewed since the backup", || marks()[0] > saved[0]);
    let forgotten = marks()[1];
    restore();

    wait_until("the first has claimed again", || witness.has_led());
    let newcomer = job.start();
    assert_eq!([witness.node(), newcomer.node()], [0, paused.node()]);
    assert!(newcomer.minted()[0].1 > forgotten);
    paused.signal(libc::SIGCONT);
    paused.mint_past(newcomer.time());
    finish_with_no_duplicates([witness, paused, newcomer]);
}
