use std::{
    cell::Cell,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    thread::{self, Thread},
    time::Duration,
};

use crossbeam_utils::{CachePadded, atomic::AtomicCell};

use super::{Clock, Sealed, system};
use crate::fork::{Hooks, Process};

/// The fastest clock: one load of a value that a background thread refreshes every millisecond.
///
/// A process has one such thread, and it runs only while readings are dense: over 128 in a
/// millisecond on some thread. Otherwise each reader asks the OS itself. While the thread is
/// starved of CPU, timestamps are late, but the rate and uniqueness do not suffer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TickerClock;

/// The Unix millisecond, or [`PARKED`]. Whoever replaces `PARKED` wakes the thread, so a time
/// here always has a thread to refresh it. No other data depends on it, so `Relaxed` is enough.
static NOW: CachePadded<AtomicU64> = CachePadded::new(AtomicU64::new(PARKED));
const PARKED: u64 = 0;

/// The [`Process`] that started the thread. Threads do not survive a fork.
static STARTED_IN: AtomicU64 = AtomicU64::new(Process::NONE.0);
static THREAD: AtomicCell<Option<&'static Thread>> = AtomicCell::new(None);

/// Readers write nothing, so the thread cannot tell whether there are any. It parks after this
/// many milliseconds regardless, and dense readers, if there still are some, wake it.
const SHIFT_MS: u32 = 32;

/// This many readings from the OS cost about as much as one wake-up of the thread.
const DENSE: u32 = 128;

std::thread_local! {
    /// A millisecond, and how many times this thread has asked the OS in it.
    static ASKED: Cell<(u64, u32)> = const { Cell::new((0, 0)) };
}

impl TickerClock {
    /// Starts the process's ticker thread, unless it has one.
    ///
    /// With no thread (the OS refused one, or the clock was inherited over a `fork`), the clock
    /// asks the OS for every reading.
    pub fn new() -> Self {
        static FORGET_THREAD: Hooks = Hooks::in_child(forget_parents_thread);
        FORGET_THREAD.install();
        let process = Process::current().0;
        if STARTED_IN.swap(process, Relaxed) != process {
            forget_thread();
            match thread::Builder::new().name("snowmint-ticker".into()).spawn(tick) {
                Ok(ticker) => THREAD.store(Some(Box::leak(Box::new(ticker.thread().clone())))),
                Err(_) => STARTED_IN.store(Process::NONE.0, Relaxed),
            }
        }
        Self
    }
}

impl Default for TickerClock {
    fn default() -> Self {
        Self::new()
    }
}

impl Clock for TickerClock {
    #[inline(always)]
    fn unix_ms(&self) -> u64 {
        match NOW.load(Relaxed) {
            PARKED => read_while_parked(),
            unix_ms => unix_ms,
        }
    }

    #[inline]
    fn glance(&self, _: Sealed) -> u64 {
        NOW.load(Relaxed)
    }

    fn fresh_unix_ms(&self) -> u64 {
        let shared = NOW.load(Relaxed);
        let (unix_ms, _) = system::read();
        // Sharing the reading keeps the other callers on their hot path if the thread is late.
        if shared != PARKED && shared != unix_ms {
            let _ = NOW.compare_exchange(shared, unix_ms, Relaxed, Relaxed);
        }
        unix_ms
    }

    #[inline(always)]
    fn cheap_reading(&self, _: Sealed) -> Option<u64> {
        Some(system::read().0)
    }
}

#[cold]
fn read_while_parked() -> u64 {
    let (unix_ms, _) = system::read();
    let (last_ms, count) = ASKED.get();
    let count = if last_ms == unix_ms { count + 1 } else { 0 };
    ASKED.set((unix_ms, count % DENSE));
    if count == DENSE
        && let Some(ticker) = THREAD.load()
        && NOW.swap(unix_ms, Relaxed) == PARKED
    {
        ticker.unpark();
    }
    unix_ms
}

fn tick() {
    loop {
        thread::park();
        // The last millisecond is slept through as `PARKED`. A reader who wakes the thread during
        // that sleep makes no system call, and `park` then returns at once.
        for left in (0..SHIFT_MS).rev() {
            let (unix_ms, gone) = system::read();
            NOW.store(if left == 0 { PARKED } else { unix_ms }, Relaxed);
            thread::sleep(Duration::new(0, system::NANOS_PER_MS - gone));
        }
    }
}

/// Another library's handler may have run first in the child, and started a new thread there.
extern "C" fn forget_parents_thread() {
    if STARTED_IN.load(Relaxed) != Process::current().0 {
        forget_thread();
    }
}

fn forget_thread() {
    THREAD.store(None);
    NOW.store(PARKED, Relaxed);
}
