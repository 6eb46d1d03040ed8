//! A directory that is deleted, a clock that is wrong, and a renewal that panics.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    BuildError, Layout,
    clock::{Clock, ManualClock, SystemClock},
    store::{self, DirStore, Repair, Store, StoreErrorKind},
};
use tempfile::tempdir;

use crate::{T, builder, delete_namespace, grants::store_error, next_ms};

const YEAR: u64 = 365 * 24 * 3_600_000;

#[track_caller]
pub fn wait_until(done: impl Fn() -> bool) {
    let start = Instant::now();
    while !done() {
        assert!(start.elapsed() < Duration::from_secs(30));
        thread::sleep(Duration::from_millis(10));
    }
}

fn mark(store: &impl Store) -> u64 {
    store.list("orders").unwrap()[0].mark_unix_ms()
}

#[test]
fn a_holder_whose_directory_is_deleted_lifts_every_later_claim() {
    let (directory, clock) = (tempdir().unwrap(), ManualClock::at_unix_ms(T));
    let ids = builder(directory.path(), &clock).build().unwrap();
    assert_eq!(next_ms(&ids), 0);
    delete_namespace(directory.path());
    wait_until(|| ids.health().lead() >= Duration::from_secs(5));
    assert_eq!((next_ms(&ids), ids.health().lost_nodes()), (5001, 1));

    let newcomer = builder(directory.path(), &clock).nodes(..).build().unwrap();
    assert_eq!((next_ms(&newcomer), newcomer.health().node()), (5001, 0));
    assert_eq!(DirStore::new(directory.path()).list("orders").unwrap().len(), 2);
}

#[test]
fn a_lift_covers_the_longest_grant_and_not_only_the_holders_own() {
    let (directory, clock) = (tempdir().unwrap(), ManualClock::at_unix_ms(T));
    let long = builder(directory.path(), &clock).node(0).term(Duration::from_secs(60));
    long.build().unwrap().close().unwrap();
    let ids = builder(directory.path(), &clock).build().unwrap();
    delete_namespace(directory.path());
    wait_until(|| ids.health().lead() > Duration::from_secs(1));
    assert_eq!(next_ms(&builder(directory.path(), &clock).node(0).build().unwrap()), 60_001);
}

/// The other's grant reaches past the first lift, and it is the later one to find out.
#[test]
fn a_holder_whose_directory_is_deleted_takes_its_own_node_again() {
    let (directory, clock) = (tempdir().unwrap(), ManualClock::at_unix_ms(T));
    let pool = || builder(directory.path(), &clock).nodes(0..2);
    let other = pool().term(Duration::from_secs(600)).build().unwrap();
    let ids = pool().build().unwrap();
    delete_namespace(directory.path());
    wait_until(|| [&ids, &other].iter().all(|ids| ids.health().lead() >= Duration::from_secs(5)));
    assert_eq!((other.health().node(), ids.health().node()), (0, 1));
}

#[test]
fn a_holder_whose_file_is_replaced_knows_that_it_lost_the_node() {
    let (directory, clock) = (tempdir().unwrap(), ManualClock::at_unix_ms(T));
    let ids = builder(directory.path(), &clock).build().unwrap();
    let [file, copy, gone] =
        ["ns-orders/node-7", "copy", "gone"].map(|name| directory.path().join(name));
    // The copy has a record of node 7 too, and a lock of its own.
    fs::copy(&file, &copy).unwrap();
    fs::rename(&file, gone).and_then(|()| fs::rename(copy, &file)).unwrap();
    clock.set_unix_ms(T + 4000);
    wait_until(|| ids.health().lost_nodes() == 1);
}

#[test]
fn a_glitch_under_an_idle_holder_leaves_no_mark_for_the_next_to_inherit() {
    let (directory, clock) = (tempdir().unwrap(), ManualClock::at_unix_ms(T));
    let (ids, store) =
        (builder(directory.path(), &clock).build().unwrap(), DirStore::new(directory.path()));
    assert_eq!(next_ms(&ids), 0);
    clock.set_unix_ms(T + YEAR);
    wait_until(|| mark(&store) > T + YEAR);
    clock.set_unix_ms(T + 1000);
    // The holder is still running, so this is the mark that a kill would leave.
    wait_until(|| mark(&store) == T + 6000);
    assert_eq!((next_ms(&ids), ids.health().lost_nodes()), (1000, 0));
}

#[test]
fn a_mark_in_the_future_is_reset_only_when_its_node_is_free() {
    let (directory, now) = (tempdir().unwrap(), SystemClock::new().unix_ms());
    let (clock, store) =
        (ManualClock::at_unix_ms(now + YEAR), store::open(directory.path()).unwrap());
    let build = |node| builder(directory.path(), &clock).node(node).build().unwrap();
    let reset = |node| store.plan_repair("orders", Repair::ResetMarks(node));
    [7, 8].into_iter().for_each(|node| _ = build(node).next_id().unwrap());

    let (early, held) = (reset(None).unwrap(), build(8));
    assert_eq!(early.apply().unwrap_err().kind(), StoreErrorKind::InUse);
    for repair in [Repair::ResetMarks(None), Repair::FreeNode(8), Repair::DropNamespace] {
        let refusal = store.plan_repair("orders", repair).map_err(BuildError::from);
        assert!(store_error(refusal, StoreErrorKind::InUse).contains("node 8"));
    }
    let outdated = reset(Some(7)).unwrap();
    build(7).next_id().unwrap();
    assert_eq!(outdated.apply().unwrap_err().kind(), StoreErrorKind::InUse);
    let plan = reset(Some(7)).unwrap();
    assert!(plan.to_string().contains("node 7") && mark(&store) == now + YEAR + 1);
    plan.apply().unwrap();
    assert!((now + 5000..now + 60_000).contains(&mark(&store)));
    assert!(store.list("orders").unwrap()[1].mark_unix_ms() > now + YEAR);

    drop(held);
    reset(None).unwrap().apply().unwrap();
    assert!(reset(None).unwrap().is_empty());
    clock.set_unix_ms(now + 60_000);
    let ids = build(8);
    ids.next_id().unwrap();
    assert_eq!(ids.health().lead(), Duration::ZERO);
}

#[test]
fn an_id_of_another_layout_for_above_is_refused_unless_the_marks_are_there_already() {
    let (directory, clock) = (tempdir().unwrap(), ManualClock::at_unix_ms(T));
    let foreign = Layout::TWITTER.compose(T, 0, 0).unwrap();
    let build = || builder(directory.path(), &clock).above(foreign).build();
    let refusal = build().unwrap_err();
    assert!(matches!(refusal, BuildError::FloorAhead { from_above: true, .. }));
    assert!(refusal.to_string().contains("`above`"));
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);

    // The first release accepted it, so a service may be running that way.
    clock.set_unix_ms(Layout::CLASSIC.decode(foreign).unwrap().unix_ms());
    let running = build().unwrap();
    running.next_id().unwrap();
    drop(running);
    clock.set_unix_ms(T);
    assert!(build().unwrap().next_id().unwrap() > foreign);
}

#[test]
fn a_panic_on_the_renewal_thread_is_reported_and_renewal_starts_again() {
    struct Fragile(ManualClock, Arc<AtomicBool>);
    impl Clock for Fragile {
        fn unix_ms(&self) -> u64 {
            let on_renewal_thread = thread::current().name() == Some("snowmint-lease");
            assert!(!(on_renewal_thread && self.1.load(SeqCst)), "the clock broke");
            self.0.unix_ms()
        }
    }
    let (directory, clock) = (tempdir().unwrap(), ManualClock::at_unix_ms(T));
    let broken = Arc::new(AtomicBool::new(false));
    let ids = builder(directory.path(), &clock)
        .clock(Fragile(clock.clone(), broken.clone()))
        .build()
        .unwrap();
    broken.store(true, SeqCst);
    // While the panic's backtrace is being written, the store may be reported as slow.
    wait_until(|| ids.health().store_error().is_some_and(|it| it.to_string().contains("panicked")));
    assert!(ids.health().is_ready());
    clock.set_unix_ms(T + 60_000);
    assert!(ids.health().reason().unwrap().contains("panicked: the clock broke"));

    broken.store(false, SeqCst);
    wait_until(|| ids.health().is_ready() && ids.health().store_error().is_none());
    assert_eq!((ids.next_id().is_ok(), ids.health().lost_nodes()), (true, 0));
}

/// A service that is not ready gets no calls, which would wake the renewal thread.
#[test]
fn a_readiness_check_alone_ends_the_stop_after_a_suspend() {
    let (directory, clock) = (tempdir().unwrap(), ManualClock::at_unix_ms(T));
    let ids = builder(directory.path(), &clock).term(Duration::from_secs(3600)).build().unwrap();
    clock.set_unix_ms(T + YEAR);
    assert!(ids.health().reason().unwrap().contains("renewal"));
    // By itself the thread would sleep for five seconds.
    let start = Instant::now();
    wait_until(|| ids.health().is_ready());
    assert!(start.elapsed() < Duration::from_secs(4));
}

#[test]
fn a_boxed_or_shared_store_serves_the_builder() {
    let (directory, clock) = (tempdir().unwrap(), ManualClock::at_unix_ms(T));
    let boxed: Box<dyn Store> = Box::new(DirStore::new(directory.path()));
    let shared = Arc::new(DirStore::new(directory.path()));
    let elsewhere = || builder("unused".as_ref(), &clock).nodes(..);
    let _held = [
        elsewhere().store(boxed).build().unwrap(),
        elsewhere().store(shared.clone()).build().unwrap(),
    ];
    assert_eq!(shared.list("orders").unwrap().len(), 2);
}

#[test]
fn a_url_never_opens_as_a_directory() {
    let refusal = |place| store::open(place).unwrap_err().to_string();
    for place in
        ["postgress://ids:hunter2@db/shop", "ids:hunter2@db/shop", "host=db password=hunter2"]
    {
        assert!(refusal(place).contains("start it with ./") && !refusal(place).contains("hunter2"));
    }
    #[cfg(not(feature = "postgres"))]
    assert!(refusal(" 'PostgreSQL://ids:hunter2@db/shop'").contains("feature `postgres`"));
    #[cfg(not(feature = "redis"))]
    assert!(refusal("valkey://cache").contains("feature `redis`"));
}
