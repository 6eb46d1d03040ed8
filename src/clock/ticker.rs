use std::{
    cell::Cell,
    sync::{
        Arc,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    thread::{self, Thread},
    time::Duration,
};

use crossbeam_utils::{CachePadded, atomic::AtomicCell};

use super::{Clock, Sealed, system};
use crate::{
    fork::{self, Hooks, Process},
    sync::out_of_line,
};

/// The fastest clock: one load of a value that a background thread refreshes every millisecond.
///
/// A process has one such thread. For a clock from [`new`](Self::new), it runs only while readings
/// are dense: over about 150 in a millisecond. Otherwise each reader asks the OS itself.
/// While the thread is starved of CPU, timestamps are late, but the rate and uniqueness do not suffer.
#[derive(Clone, Debug)]
pub struct TickerClock {
    awake: Option<Arc<Awake>>,
}

/// Keeps the thread from parking, until it is dropped.
#[derive(Debug)]
struct Awake;

/// How many [`Awake`]s there are.
static AWAKE: AtomicUsize = AtomicUsize::new(0);

impl Drop for Awake {
    fn drop(&mut self) {
        AWAKE.fetch_sub(1, Relaxed);
    }
}

/// The Unix millisecond, or [`PARKED`]. Whoever replaces `PARKED` wakes the thread, so a time
/// here always has a thread to refresh it. No other data depends on it, so `Relaxed` is enough.
static NOW: CachePadded<AtomicU64> = CachePadded::new(AtomicU64::new(PARKED));
const PARKED: u64 = 0;

/// The [`Process`] that started the thread. Threads do not survive a fork.
static STARTED_IN: AtomicU64 = AtomicU64::new(Process::NONE.0);
static THREAD: AtomicCell<Option<&'static Thread>> = AtomicCell::new(None);

/// Readers write nothing, so the thread cannot tell whether there are any. It parks after this
/// many milliseconds regardless, and dense readers, if there still are some, wake it.
const PARK_AFTER_MS: u32 = 32;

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
        // Whoever comes second waits here, and so finds `THREAD` set.
        let _one_at_a_time = fork::postpone();
        let process = Process::current().0;
        if STARTED_IN.swap(process, Relaxed) != process {
            forget_thread();
            match thread::Builder::new().name("snowmint-ticker".into()).spawn(tick) {
                Ok(ticker) => THREAD.store(Some(Box::leak(Box::new(ticker.thread().clone())))),
                Err(_) => STARTED_IN.store(Process::NONE.0, Relaxed),
            }
        }
        Self { awake: None }
    }

    /// A ticker whose thread runs for as long as this clock or a clone of it lives, so that even a
    /// lone call does not ask the OS. The thread wakes a thousand times a second, which costs about
    /// 1% of a core in an idle process.
    ///
    /// ```
    /// use snowmint::{Generator, Layout, clock::TickerClock};
    ///
    /// let ids = Generator::builder(Layout::CLASSIC).node(7).clock(TickerClock::awake()).build()?;
    /// ids.next_id()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn awake() -> Self {
        let mut clock = Self::new();
        AWAKE.fetch_add(1, Relaxed);
        clock.awake = Some(Arc::new(Awake));
        // Once the thread has returned from `park`, it sees the new count.
        if let Some(ticker) = THREAD.load() {
            ticker.unpark();
        }
        clock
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
    fn ready_unix_ms(&self, _: Sealed) -> u64 {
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
    fn trusted_unix_ms(&self, is_busy: bool, _: Sealed) -> Option<u64> {
        // This clock is chosen for its cached time, so that branch is the one to run straight on.
        if !is_busy {
            out_of_line();
            return Some(system::read().0);
        }
        Some(self.unix_ms())
    }

    fn busy_after(&self, _: Sealed) -> u64 {
        // While the thread runs, its CPU is spent anyway, so few calls should ask the OS as well.
        if self.awake.is_some() { 0 } else { 16 }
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
        let mut left = PARK_AFTER_MS;
        while left > 0 {
            left = if AWAKE.load(Relaxed) > 0 { PARK_AFTER_MS } else { left - 1 };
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
