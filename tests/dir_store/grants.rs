//! Claims, renewals and releases within one process.

use std::{fs, thread, time::Duration};

use snowmint::{
    BuildError, Generator, Layout, MintError, Rollback,
    clock::ManualClock,
    store::{DirStore, Store, StoreErrorKind},
};
use tempfile::{TempDir, tempdir};

use crate::{T, builder, delete_namespace, next_ms, recovery::wait_until};

const HOUR: u64 = 3_600_000;

fn setting() -> (TempDir, ManualClock) {
    (tempdir().unwrap(), ManualClock::at_unix_ms(T))
}

#[track_caller]
pub fn store_error<T>(result: Result<T, BuildError>, kind: StoreErrorKind) -> String {
    match result.map(drop) {
        Err(BuildError::Store(error)) if error.kind() == kind => error.to_string(),
        other => panic!("expected {kind:?}, got {other:?}"),
    }
}

#[test]
fn the_mark_is_a_term_ahead_while_held_and_the_last_tick_after() {
    let (directory, clock) = setting();
    let listed = || DirStore::new(directory.path()).list("orders").unwrap();
    assert_eq!(listed(), []);
    let ids = builder(directory.path(), &clock).build().unwrap();
    assert_eq!(next_ms(&ids), 0);
    // The full term comes with the first renewal.
    wait_until(|| ids.health().grant_left() > Some(Duration::from_secs(3)));
    let (held, health) = (listed().remove(0), ids.health());
    assert_eq!((held.node(), held.mark_unix_ms(), held.expiry_unix_ms()), (7, T + 5000, None));
    assert!(held.holder().unwrap().starts_with(&format!("{}@", std::process::id())));
    assert_eq!(
        (health.node(), health.grant_left(), health.store_error()),
        (7, Some(Duration::from_secs(5)), None)
    );

    ids.close().unwrap();
    assert_eq!((listed()[0].mark_unix_ms(), listed()[0].holder()), (T, None));
    assert_eq!(ids.next_id(), Err(MintError::Closed));
    assert_eq!(
        (ids.health().grant_left(), ids.health().lead()),
        (Some(Duration::ZERO), Duration::ZERO)
    );
}

#[test]
fn a_restart_under_a_set_back_clock_mints_above_or_says_why_not() {
    let (directory, clock) = setting();
    assert_eq!(next_ms(&builder(directory.path(), &clock).build().unwrap()), 0);
    assert_eq!(next_ms(&builder(directory.path(), &clock).build().unwrap()), 1);
    clock.set_unix_ms(T - HOUR);
    let refusal = builder(directory.path(), &clock).rollback(Rollback::Fail).build().unwrap_err();
    assert!(matches!(refusal, BuildError::FloorAhead { .. }));
    let ids = builder(directory.path(), &clock).build().unwrap();
    assert_eq!((next_ms(&ids), ids.health().rollbacks()), (2, 0));
}

#[test]
fn above_is_remembered_by_the_store() {
    let (directory, clock) = setting();
    let greatest = Layout::CLASSIC.compose(T + HOUR, 900, 5).unwrap();
    assert_eq!(
        next_ms(&builder(directory.path(), &clock).above(greatest).build().unwrap()),
        3_600_001
    );
    assert_eq!(next_ms(&builder(directory.path(), &clock).build().unwrap()), 3_600_002);
}

#[test]
fn a_claim_above_a_floor_starts_with_a_margin_and_no_lead_lengthens_it() {
    let (directory, clock) = setting();
    let floor = Layout::CLASSIC.compose(T + 4990, 0, 0).unwrap();
    let ids = builder(directory.path(), &clock).above(floor).max_lead(Duration::MAX);
    let left = ids.build().unwrap().health().grant_left();
    assert_eq!(left, Some(Duration::from_millis(250)));
}

#[test]
fn a_claim_at_the_epoch_takes_the_first_node_and_touches_no_other() {
    let (directory, clock) = setting();
    clock.set_unix_ms(Layout::CLASSIC.epoch_unix_ms());
    drop(builder(directory.path(), &clock).nodes(..).build().unwrap());
    assert_eq!(DirStore::new(directory.path()).list("orders").unwrap().len(), 1);
}

#[test]
fn a_full_pool_is_refused_or_waited_for() {
    let (directory, clock) = setting();
    let pool = || builder(directory.path(), &clock).nodes(4..8);
    let mut holders: Vec<_> = (0..4).map(|_| pool().build().unwrap()).collect();
    assert!(holders.iter().map(|ids| ids.health().node()).eq(4..8));
    assert!(store_error(pool().build(), StoreErrorKind::PoolFull).contains("4..8"));

    let patient = pool().claim_timeout(Duration::MAX);
    let waiting = thread::spawn(|| patient.build().unwrap());
    thread::sleep(Duration::from_millis(100));
    holders.remove(2);
    assert_eq!(waiting.join().unwrap().health().node(), 6);
}

#[test]
fn a_caller_at_the_ceiling_wakes_the_renewal_thread() {
    let (directory, clock) = setting();
    let ids = builder(directory.path(), &clock).term(Duration::from_millis(HOUR));
    let ids = ids.max_wait(Duration::from_secs(4)).build().unwrap();
    // The thread now sleeps for five seconds, and the machine is suspended.
    thread::sleep(Duration::from_millis(100));
    clock.set_unix_ms(T + 2 * HOUR);
    assert!(matches!(ids.try_next_id(), Err(MintError::GrantEnded { .. })));
    assert_eq!(next_ms(&ids), 7_200_000);
}

#[test]
fn a_holder_whose_directory_is_deleted_claims_again() {
    let (directory, clock) = setting();
    let ids = builder(directory.path(), &clock).max_wait(Duration::from_secs(30)).build().unwrap();
    delete_namespace(directory.path());
    clock.set_unix_ms(T + HOUR);
    assert_eq!(next_ms(&ids), 3_605_001, "the loss lifts every node by a term");
    store_error(builder(directory.path(), &clock).build(), StoreErrorKind::PoolFull);
}

#[test]
fn another_layout_is_refused_and_both_are_shown() {
    let (directory, clock) = setting();
    let _held = builder(directory.path(), &clock).build().unwrap();
    let other = Generator::builder(Layout::TSID).node(1).store(DirStore::new(directory.path()));
    let message = store_error(other.namespace("orders").build(), StoreErrorKind::LayoutMismatch);
    assert!(
        message.contains(&Layout::CLASSIC.to_string())
            && message.contains(&Layout::TSID.to_string())
    );
}

#[test]
fn a_namespace_stays_text_and_inside_the_directory() {
    let (directory, clock) = setting();
    let root = directory.path().join("a/b");
    let named = |name: &str| builder(&root, &clock).namespace(name).build();
    let names =
        ["orders", "Orders", "..", "../..", "a/b", "a%2Fb", "{'\"}", "заказы", &"/".repeat(64)];
    let _held = names.map(|name| named(name).unwrap());
    assert_eq!(fs::read_dir(&root).unwrap().count(), names.len());
    assert_eq!(fs::read_dir(directory.path().join("a")).unwrap().count(), 1);

    store_error(named("\u{feff} orders\r\n"), StoreErrorKind::PoolFull);
    for name in ["", " ", "a\0b", &"x".repeat(65)] {
        assert!(store_error(named(name), StoreErrorKind::Config).contains("namespace"));
    }
}

#[test]
fn a_path_or_a_term_that_cannot_work_is_refused() {
    let (directory, clock) = setting();
    let file = directory.path().join("file");
    fs::write(&file, "kept").unwrap();
    assert!(
        store_error(builder(&file, &clock).build(), StoreErrorKind::Config)
            .contains("must be a directory")
    );
    assert_eq!(fs::read_to_string(&file).unwrap(), "kept");
    store_error(builder("".as_ref(), &clock).build(), StoreErrorKind::Config);
    for term in [Duration::from_millis(999), Duration::MAX] {
        let refusal = builder(directory.path(), &clock).term(term).build();
        assert!(store_error(refusal, StoreErrorKind::Config).contains("1s..=86400s"));
    }
}
