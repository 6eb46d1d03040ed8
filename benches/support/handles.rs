//! Minters that one thread owns, kept where users keep them. In a local variable the compiler would
//! hold their fields in registers, which it cannot do in a real service.

use std::{cell::RefCell, hint::black_box, sync::LazyLock, thread};

use ferroid::{generator::BasicSnowflakeGenerator, time::MonotonicClock};
use snowmint::{
    Generator, Id, Local,
    clock::{Clock, TickerClock, TscClock},
};

use super::{FerroidBulk, bulk, ferroid_clock, work::Work};

type Basic = BasicSnowflakeGenerator<FerroidBulk, MonotonicClock<1>>;

static IDS: LazyLock<&Generator<TickerClock>> = LazyLock::new(|| bulk(TickerClock::new()));

// All three start on first use, as a handle has to. ferroid's needs no `RefCell`.
thread_local! {
    static LOCAL: RefCell<Local<TickerClock>> = RefCell::new(IDS.local());
    static BASIC: Basic = Basic::new(0, ferroid_clock());
    #[allow(clippy::missing_const_for_thread_local, reason = "it should start as the others do")]
    static COUNTER: RefCell<u64> = RefCell::new(black_box(0));
}

/// Each call reaches the minter through a reference that the compiler knows nothing about.
fn in_a_struct<M, T: Ord + Send>(
    name: &'static str,
    threads: usize,
    make: impl Fn() -> M + Sync + 'static,
    mint: impl Fn(&mut M) -> T + Copy + Sync + 'static,
) -> Work {
    Work::single(name, threads, move || {
        let mut minter = Box::new(make());
        move || mint(black_box(&mut *minter))
    })
}

fn local<C: Clock>(name: &'static str, threads: usize, clock: C) -> Work {
    let ids = bulk(clock);
    in_a_struct(name, threads, || ids.local(), |local| local.next_id().unwrap())
}

fn borrowed(local: &RefCell<Local<TickerClock>>) -> Id {
    local.borrow_mut().next_id().unwrap()
}

fn basic(ids: &Basic) -> u64 {
    ids.next_id(|_| thread::yield_now()).to_raw()
}

fn count(counter: &mut u64) -> u64 {
    *counter += 1;
    *counter
}

// A service reaches its thread-local through one function, which it calls from many places.

#[inline(never)]
fn local_of_thread() -> Id {
    LOCAL.with(borrowed)
}

#[inline(never)]
fn basic_of_thread() -> u64 {
    BASIC.with(basic)
}

#[inline(never)]
fn count_of_thread() -> u64 {
    COUNTER.with_borrow_mut(count)
}

pub fn contenders() -> Vec<Work> {
    let mut all = Vec::new();
    for threads in super::thread_counts() {
        all.push(local("Local in a struct, TickerClock", threads, TickerClock::new()));
        all.push(local("Local in a struct, TscClock", threads, TscClock::new()));
        // Each thread counts in a range of its own.
        let start = || fastrand::u64(..) >> 1;
        all.push(in_a_struct("a bare counter in a struct", threads, start, count));
    }
    all.extend([
        in_a_struct(
            "ferroid Basic in a struct",
            1,
            || Basic::new(0, ferroid_clock()),
            |ids| basic(ids),
        ),
        Work::single("Local in a thread-local, TickerClock", 1, || local_of_thread),
        Work::single("ferroid Basic in a thread-local", 1, || basic_of_thread),
        Work::single("a bare counter in a thread-local", 1, || count_of_thread),
    ]);
    all
}
