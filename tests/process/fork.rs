//! What a forked child inherits, and what it can build.

#![cfg(unix)]

use std::{
    io::{self, Read, Write},
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
    time::Duration,
};

use snowmint::{
    BuildError, Generator, Layout, MintError,
    clock::{Clock, ManualClock, SystemClock, TickerClock},
    store::{DirStore, Store},
};

use crate::support::fork::{Forked, fork};

const T: u64 = 1_800_000_000_000;

/// Under qemu, only a child of the newest thread can start a thread.
fn fork_from_new_thread(child: impl FnOnce() + Send) -> Forked {
    thread::scope(|scope| scope.spawn(|| fork(child)).join().unwrap())
}

#[test]
fn a_child_can_use_nothing_that_it_inherits() {
    // The clock stands still, so the handle's block stays current.
    let builder = Generator::builder(Layout::CLASSIC).node(1).clock(ManualClock::at_unix_ms(T));
    let ids = builder.isolated().build().unwrap();
    let mut local = ids.local();
    (0..100).for_each(|_| _ = local.next_id().unwrap());
    let mut block = ids.try_reserve_up_to(10).unwrap();
    let mut other_blocks =
        vec![ids.try_reserve_up_to(10).unwrap(), ids.try_reserve_up_to(10).unwrap()];

    fork(|| {
        assert_eq!(
            [ids.next_id(), ids.try_next_id(), local.next_id()],
            [Err(MintError::Forked); 3]
        );
        assert_eq!(ids.try_reserve_up_to(5).err(), Some(MintError::Forked));
        assert_eq!(ids.fill(&mut [Default::default()]), Err(MintError::Forked));
        assert_eq!((block.len(), block.next()), (0, None));
        let mut appended: Vec<_> = other_blocks.pop().unwrap().collect();
        other_blocks.pop().unwrap().append_to(&mut appended);
        assert_eq!(appended, []);
        assert!(ids.health().reason().unwrap().contains("forked"));
        assert!(MintError::Forked.to_string().contains("another node"));
    })
    .assert_passed();
    assert_eq!(block.count(), 10);
    assert!(local.next_id().is_ok());
}

#[test]
fn a_child_can_build_on_any_node_but_its_parents() {
    let _live = Generator::new(Layout::CLASSIC, 2).unwrap();
    let clock = ManualClock::at_unix_ms(T);
    let on_node_4 =
        || Generator::builder(Layout::CLASSIC).node(4).clock(clock.clone()).build().unwrap();
    drop(on_node_4());
    fork(|| {
        let refusal = Generator::new(Layout::CLASSIC, 2).unwrap_err();
        assert!(matches!(refusal, BuildError::ParentsNode { node: 2, .. }));
        Generator::new(Layout::CLASSIC, 3).unwrap().next_id().unwrap();
        // A node that the parent had given up starts afresh, after the current tick.
        clock.set_unix_ms(T + 50);
        assert!(on_node_4().try_next_id().is_err());
    })
    .assert_passed();
}

#[test]
fn a_child_forked_while_another_thread_builds_does_not_hang() {
    let clock = ManualClock::at_unix_ms(T);
    let build =
        |node| Generator::builder(Layout::TSID).node(node).clock(clock.clone()).build().unwrap();

    // With a live sharer and its tick over, building on node 5 never sleeps.
    let _live = build(5);
    clock.set_unix_ms(T + 1);
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(SeqCst) {
                build(5);
            }
        });
        let children: Vec<_> = (0..300).map(|_| fork(|| drop(build(6)))).collect();
        done.store(true, SeqCst);
        children.into_iter().for_each(|child| child.assert_passed());
    });
}

#[test]
fn the_ticker_keeps_time_in_a_child() {
    let inherited = TickerClock::new();
    inherited.unix_ms();
    fork_from_new_thread(|| {
        let reaches = |clock: &TickerClock| {
            let target = SystemClock::new().unix_ms() + 100;
            while clock.unix_ms() < target {}
        };
        reaches(&inherited);
        reaches(&TickerClock::new());
        reaches(&TickerClock::awake());
    })
    .assert_passed();
}

#[test]
fn a_child_that_exits_releases_nothing_of_its_parents() {
    let directory = tempfile::tempdir().unwrap();
    let store = DirStore::new(directory.path());
    let build =
        || Generator::builder(Layout::CLASSIC).nodes(0..2).store(store.clone()).build().unwrap();
    let mut ids = Some(build());
    let mut minted = vec![ids.as_ref().unwrap().next_id().unwrap()];
    let before = store.list("default").unwrap();

    let child = fork_from_new_thread(|| {
        let inherited = ids.take().unwrap();
        assert_eq!(inherited.next_id(), Err(MintError::Forked));
        assert_eq!(inherited.health().grant_left(), None);
        inherited.close().unwrap();
        drop(inherited);
        let own = build();
        assert_eq!(Layout::CLASSIC.decode(own.next_id().unwrap()).unwrap().node(), 1);
    });
    let ids = ids.unwrap();
    minted.extend((0..100_000).map(|_| ids.next_id().unwrap()));
    child.assert_passed();
    minted.push(ids.next_id().unwrap());

    assert!(minted.is_sorted_by(|a, b| a < b));
    let after = store.list("default").unwrap();
    assert!(after[0].holder().is_some() && after[0].mark_unix_ms() >= before[0].mark_unix_ms());
}

#[test]
fn a_living_child_does_not_keep_a_node_that_its_parent_closed() {
    let directory = tempfile::tempdir().unwrap();
    let build = || {
        let builder = Generator::builder(Layout::CLASSIC).node(0).claim_timeout(Duration::ZERO);
        builder.store(DirStore::new(directory.path())).build()
    };
    let ids = build().unwrap();
    let (mut reader, mut writer) = io::pipe().unwrap();
    let child = fork(|| reader.read_exact(&mut [0]).unwrap());
    ids.close().unwrap();
    let again = build();
    writer.write_all(&[0]).unwrap();
    child.assert_passed();
    again.unwrap();
}

/// A raw `clone` runs no fork handlers.
#[cfg(target_os = "linux")]
#[test]
#[allow(unsafe_code, reason = "clone has no safe wrapper")]
fn a_child_of_a_raw_clone_is_refused_too() {
    let ids = Generator::new(Layout::CLASSIC, 8).unwrap();
    let mut local = ids.local();
    (0..100).for_each(|_| _ = local.next_id().unwrap());
    let mut status = -1;
    // SAFETY: the child takes no lock and allocates nothing, and `status` is valid to write.
    unsafe {
        let pid = libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0, 0, 0, 0) as libc::pid_t;
        if pid == 0 {
            libc::_exit(
                ([ids.try_next_id(), local.try_next_id()] != [Err(MintError::Forked); 2]).into(),
            );
        }
        libc::waitpid(pid, &raw mut status, 0);
    }
    assert_eq!(status, 0);
}
