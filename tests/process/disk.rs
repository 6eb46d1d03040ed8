//! A disk that is full, slow or read-only. The faults are the whole process's, so each test runs
//! in a forked child.

#![cfg(target_os = "linux")]

use std::{
    fs, os::unix::fs::PermissionsExt, path::Path, sync::atomic::Ordering::SeqCst, thread,
    time::Duration,
};

use snowmint::{
    BuildError, Generator, Layout, MintError,
    clock::ManualClock,
    store::{DirStore, Store, StoreErrorKind},
};

use crate::support::{disk, fork};

const T: u64 = 1_800_000_000_000;
/// The last millisecond of the short grant that comes with a claim at `T`.
const FIRST_GRANT_END: u64 = T + 3000;

fn in_a_child(test: impl FnOnce(&Path, ManualClock)) {
    let directory = tempfile::tempdir().unwrap();
    fork::fork(|| test(directory.path(), ManualClock::at_unix_ms(T))).assert_passed();
}

fn build(directory: &Path, clock: &ManualClock) -> Result<Generator<ManualClock>, BuildError> {
    let builder = Generator::builder(Layout::CLASSIC).node(0).store(DirStore::new(directory));
    builder.clock(clock.clone()).max_wait(Duration::from_secs(30)).build()
}

/// The child is killed if this never holds.
fn wait_until(holds: impl Fn() -> bool) {
    while !holds() {
        thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_full_disk_fails_the_build_and_leaves_nothing_half_made() {
    in_a_child(|directory, clock| {
        fs::create_dir(directory.join("ns-default")).unwrap();
        disk::FULL.store(true, SeqCst);
        let message = build(directory, &clock).unwrap_err().to_string();
        assert!(message.contains("No space left") && message.contains("free some space"));
        assert_eq!(fs::read_dir(directory.join("ns-default")).unwrap().count(), 0);
        disk::FULL.store(false, SeqCst);
        build(directory, &clock).unwrap();
    });
}

#[test]
fn on_a_full_disk_minting_stops_at_the_ceiling_and_resumes_by_itself() {
    in_a_child(|directory, clock| {
        let ids = build(directory, &clock).unwrap();
        disk::FULL.store(true, SeqCst);
        clock.set_unix_ms(FIRST_GRANT_END);
        wait_until(|| ids.health().store_error().is_some());
        let last = ids.try_next_id().unwrap();
        clock.set_unix_ms(FIRST_GRANT_END + 1);
        assert!(matches!(ids.try_next_id(), Err(MintError::GrantEnded { .. })));
        assert_eq!(ids.health().grant_left(), Some(Duration::ZERO));

        disk::FULL.store(false, SeqCst);
        assert!(ids.next_id().unwrap() > last);
        wait_until(|| ids.health().store_error().is_none());

        disk::FULL.store(true, SeqCst);
        assert_eq!(ids.close().unwrap_err().kind(), StoreErrorKind::Unavailable);
        let node = DirStore::new(directory).list("default").unwrap().remove(0);
        assert!(node.holder().is_none() && node.mark_unix_ms() > FIRST_GRANT_END);
    });
}

#[test]
fn a_stuck_disk_stops_no_call_within_the_grant_and_extends_nothing() {
    in_a_child(|directory, clock| {
        let ids = build(directory, &clock).unwrap();
        let flushes = disk::FLUSHES.load(SeqCst);
        disk::DELAY_MS.store(3_600_000, SeqCst);
        clock.set_unix_ms(FIRST_GRANT_END);
        wait_until(|| disk::FLUSHES.load(SeqCst) > flushes);
        ids.try_next_id().unwrap();
        assert_eq!(ids.health().grant_left(), Some(Duration::ZERO));
        clock.set_unix_ms(FIRST_GRANT_END + 1);
        assert!(matches!(ids.try_next_id(), Err(MintError::GrantEnded { .. })));
        wait_until(|| ids.health().reason().unwrap().contains("has not answered"));
    });
}

/// The child is killed if any of these waits for the disk.
#[test]
fn build_close_and_drop_return_while_the_disk_is_stuck() {
    in_a_child(|directory, clock| {
        let [closed, dropped] =
            ["a", "b"].map(|name| build(&directory.join(name), &clock).unwrap());
        disk::DELAY_MS.store(3_600_000, SeqCst);
        let flushes = disk::FLUSHES.load(SeqCst);
        thread::scope(|threads| {
            threads.spawn(|| drop(dropped));
            let closing = threads.spawn(|| closed.close());
            let builder =
                Generator::builder(Layout::CLASSIC).node(0).claim_timeout(Duration::from_secs(1));
            let building =
                threads.spawn(|| builder.store(DirStore::new(directory.join("c"))).build());

            wait_until(|| disk::FLUSHES.load(SeqCst) == flushes + 3);
            assert_eq!(closed.try_next_id(), Err(MintError::Closed));
            assert!(
                building
                    .join()
                    .unwrap()
                    .unwrap_err()
                    .to_string()
                    .contains("has not answered in 4s")
            );
            assert!(
                closing.join().unwrap().unwrap_err().to_string().contains("has not answered in 5s")
            );
        });
    });
}

#[cfg(feature = "tokio")]
#[test]
fn async_build_and_close_let_other_tasks_run_while_the_disk_is_slow() {
    in_a_child(|directory, clock| {
        disk::DELAY_MS.store(50, SeqCst);
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(async {
            let builder = Generator::builder(Layout::CLASSIC).node(0).clock(clock);
            let other = tokio::spawn(async {});
            let ids = builder.store(DirStore::new(directory)).build_async().await.unwrap();
            assert!(other.is_finished());
            let other = tokio::spawn(async {});
            ids.close_async().await.unwrap();
            assert!(other.is_finished());
        });
        assert_eq!(DirStore::new(directory).list("default").unwrap()[0].holder(), None);
    });
}

#[test]
fn a_read_only_directory_is_refused() {
    in_a_child(|directory, clock| {
        fs::set_permissions(directory, fs::Permissions::from_mode(0o555)).unwrap();
        // Root may write anywhere, so the child gives that up. For anyone else the call fails.
        // SAFETY: it takes a plain number.
        #[allow(unsafe_code)]
        let _ = unsafe { libc::setuid(65_534) };
        let Err(BuildError::Store(error)) = build(directory, &clock) else { panic!() };
        assert_eq!(error.kind(), StoreErrorKind::Denied);
        assert!(error.to_string().contains("a directory that this user can write"));
    });
}
