//! Minting allocates nothing, and a generator and a handle are small.

#![allow(unsafe_code, reason = "a counting allocator")]

use std::{
    alloc::{GlobalAlloc, Layout as Memory, System},
    cell::Cell,
    time::{Duration, Instant},
};

use snowmint::{
    Builder, Generator, Id, Layout,
    clock::{Clock, SystemClock, TickerClock, TscClock},
    store::DirStore,
};

thread_local!(static BYTES: Cell<usize> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, memory: Memory) -> *mut u8 {
        BYTES.set(BYTES.get() + memory.size());
        unsafe { System.alloc(memory) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, memory: Memory) {
        unsafe { System.dealloc(pointer, memory) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The value, and the bytes that this thread allocated to make it.
fn counted<T>(make: impl FnOnce() -> T) -> (T, usize) {
    let before = BYTES.get();
    (make(), BYTES.get() - before)
}

fn assert_mints_without_allocating(builder: Builder<impl Clock>) {
    let ids = builder.node(1).build().unwrap();
    let (mut local, mut buffer) = (ids.local(), [Id::default(); 100]);
    // Long enough for ticks to fill, and for the ticker to park and be woken.
    let ((), bytes) = counted(|| {
        let start = Instant::now();
        while start.elapsed() < Duration::from_millis(150) || ids.health().full_ticks() == 0 {
            let _ = (ids.try_next_id(), local.try_next_id());
            let _ = ids.try_reserve_up_to(50).map(Iterator::last);
            ids.fill(&mut buffer).and(ids.next_id()).and(local.next_id()).unwrap();
        }
    });
    assert_eq!(bytes, 0);
}

#[test]
fn minting_allocates_nothing() {
    let builder = || Generator::builder(Layout::JS_SAFE);
    assert_mints_without_allocating(builder().clock(TscClock::new()));
    assert_mints_without_allocating(builder().clock(TickerClock::new()));
    assert_mints_without_allocating(builder().clock(SystemClock::new()));
    let directory = tempfile::tempdir().unwrap();
    assert_mints_without_allocating(builder().store(DirStore::new(directory.path())));
}

#[test]
fn a_generator_and_a_handle_each_take_under_two_kib() {
    let (ids, bytes) =
        counted(|| Generator::builder(Layout::BULK).node(0).isolated().build().unwrap());
    assert!((1..2048 - size_of_val(&ids)).contains(&bytes), "{bytes}");
    let (local, bytes) = counted(|| ids.local());
    assert!(bytes + size_of_val(&local) < 2048, "{bytes}");
}
