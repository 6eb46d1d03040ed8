use std::{
    boxed::Box,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    thread::{self, Thread},
    time::Duration,
};

use crossbeam_utils::{CachePadded, atomic::AtomicCell};

use super::{Clock, system};
use crate::fork::Hooks;

/// The fastest clock: one load of a value that a background thread refreshes every millisecond.
///
/// A process has one such thread. It parks when nobody reads, and a reader that finds it parked
/// asks the OS itself. While the thread is starved of CPU, timestamps are late; the rate and
/// uniqueness do not suffer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TickerClock;

/// The Unix millisecond, or [`PARKED`]. Whoever replaces `PARKED` wakes the thread, so a time
/// here always has a thread to refresh it. No other data hangs on it, so `Relaxed` is enough.
static NOW: CachePadded<AtomicU64> = CachePadded::new(AtomicU64::new(PARKED));
const PARKED: u64 = 0;

static STARTED: AtomicBool = AtomicBool::new(false);
static THREAD: AtomicCell<Option<&'static Thread>> = AtomicCell::new(None);

/// Readers write nothing, so the thread cannot tell whether there are any. It parks after this
/// many milliseconds regardless, and the next reader, if there is one, wakes it.
const SHIFT_MS: u32 = 32;

impl TickerClock {
    /// Starts the process's ticker thread, unless it has one.
    ///
    /// With no thread (the OS refused one, or the clock was inherited over a `fork`), the clock
    /// asks the OS for every reading.
    pub fn new() -> Self {
        static FORGET_THREAD: Hooks = Hooks::in_child(forget_thread);
        FORGET_THREAD.install();
        if !STARTED.swap(true, Relaxed) {
            match thread::Builder::new().name("snowmint-ticker".into()).spawn(tick) {
                Ok(ticker) => THREAD.store(Some(Box::leak(Box::new(ticker.thread().clone())))),
                Err(_) => STARTED.store(false, Relaxed),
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
    #[inline]
    fn unix_ms(&self) -> u64 {
        match NOW.load(Relaxed) {
            PARKED => self.fresh_unix_ms(),
            unix_ms => unix_ms,
        }
    }

    #[cold]
    fn fresh_unix_ms(&self) -> u64 {
        let (unix_ms, _) = system::read();
        // Sharing the reading keeps the other callers on their hot path if the thread is late.
        if let Some(ticker) = THREAD.load()
            && NOW.load(Relaxed) != unix_ms
            && NOW.swap(unix_ms, Relaxed) == PARKED
        {
            ticker.unpark();
        }
        unix_ms
    }
}

fn tick() {
    loop {
        thread::park();
        for _ in 0..SHIFT_MS {
            let (unix_ms, gone) = system::read();
            NOW.store(unix_ms, Relaxed);
            thread::sleep(Duration::from_millis(1) - gone);
        }
        NOW.store(PARKED, Relaxed);
    }
}

/// Threads do not survive a fork.
extern "C" fn forget_thread() {
    THREAD.store(None);
    NOW.store(PARKED, Relaxed);
    STARTED.store(false, Relaxed);
}
