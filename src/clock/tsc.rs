use std::cell::Cell;

use super::{
    Clock, Sealed,
    system::{self, NANOS_PER_MS},
};
use crate::sync::out_of_line;

/// The default clock: the OS's time, at the price of a read of the CPU's time-stamp counter.
///
/// The counter answers one question: is the millisecond that this thread last read from the OS
/// still current? When it is not, the OS is asked again. So the clock cannot drift, and it
/// follows NTP steps, suspend and cores that disagree. It starts no thread.
#[derive(Clone, Debug)]
pub struct TscClock {
    counter: quanta::Clock,
    counts_per_ms: u64,
}

/// The OS said `unix_ms`, which holds for `counts` from the counter's value `from`.
#[derive(Clone, Copy)]
struct Reading {
    unix_ms: u64,
    from: u64,
    counts: u64,
}

std::thread_local! {
    static LAST: Cell<Reading> = const { Cell::new(Reading { unix_ms: 0, from: 0, counts: 0 }) };
}

impl TscClock {
    /// The first call in a process measures the counter's rate, which takes about a millisecond
    /// and 200 at worst.
    pub fn new() -> Self {
        const SAMPLE: u64 = 1 << 30;
        // quanta measures under a process-wide `OnceLock`.
        let _no_fork = crate::fork::postpone();
        let counter = quanta::Clock::new();
        let counts_per_ms = (SAMPLE * 1_000_000).checked_div(counter.delta_as_nanos(0, SAMPLE));
        Self { counter, counts_per_ms: counts_per_ms.unwrap_or(0) }
    }

    /// `from` is the counter, read just before. A delay since then ends the window early, not late.
    #[cold]
    fn ask_os(&self, from: u64) -> u64 {
        let (unix_ms, gone) = system::read();
        let nanos_left = u64::from(NANOS_PER_MS - gone);
        let counts = self.counts_per_ms.saturating_mul(nanos_left) / u64::from(NANOS_PER_MS);
        LAST.set(Reading { unix_ms, from, counts });
        unix_ms
    }
}

impl Default for TscClock {
    fn default() -> Self {
        Self::new()
    }
}

impl Clock for TscClock {
    #[inline(always)]
    fn unix_ms(&self) -> u64 {
        let count = self.counter.raw();
        let last = LAST.get();
        // A counter that went back wraps to a huge difference.
        if count.wrapping_sub(last.from) < last.counts { last.unix_ms } else { self.ask_os(count) }
    }

    #[inline]
    fn fresh_unix_ms(&self) -> u64 {
        system::read().0
    }

    #[inline(always)]
    fn trusted_unix_ms(&self, is_busy: bool, _: Sealed) -> Option<u64> {
        if is_busy {
            out_of_line();
            return Some(self.unix_ms());
        }
        Some(system::read().0)
    }
}
