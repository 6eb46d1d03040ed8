//! Notices a clock that stands still, by timing refusals at one tick on the OS's monotonic clock.

use std::{
    sync::atomic::{
        AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
    time::{Duration, Instant},
};

use crate::layout::{Tick, millis};

/// It takes no lock, because `try_next_id` updates it.
pub(super) struct FullTick {
    origin: Instant,
    /// The tick at which calls were last refused.
    tick: AtomicU64,
    /// When that was first seen, in milliseconds after `origin`. It is written before `tick`.
    since_ms: AtomicU64,
}

impl FullTick {
    pub(super) fn new() -> Self {
        Self { origin: Instant::now(), tick: AtomicU64::new(u64::MAX), since_ms: AtomicU64::new(0) }
    }

    /// Notes that calls are refused at `tick`, and returns how long that has been known.
    pub(super) fn time_at(&self, Tick(tick): Tick) -> Duration {
        let now_ms = millis(self.origin.elapsed());
        if self.tick.load(Acquire) != tick {
            self.since_ms.store(now_ms, Relaxed);
            self.tick.store(tick, Release);
        }
        Duration::from_millis(now_ms.saturating_sub(self.since_ms.load(Relaxed)))
    }
}
