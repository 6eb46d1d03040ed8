use alloc::sync::Arc;
use core::sync::atomic::{AtomicU64, Ordering::SeqCst};

use super::{Clock, Sealed};

/// A clock that moves only when told to, for tests. Clones share one time.
///
/// ```
/// use snowmint::{Generator, Layout, clock::ManualClock};
///
/// let clock = ManualClock::at_unix_ms(1_800_000_000_000);
/// let ids = Generator::builder(Layout::CLASSIC).node(7).clock(clock.clone()).isolated().build()?;
/// let first = ids.try_next_id()?;
/// clock.set_unix_ms(1_799_999_000_000);
/// assert!(ids.try_next_id()? > first);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ManualClock(Arc<AtomicU64>);

impl ManualClock {
    /// A clock that stands at this many milliseconds since 1970.
    pub fn at_unix_ms(unix_ms: u64) -> Self {
        Self(Arc::new(AtomicU64::new(unix_ms)))
    }

    /// Moves the clock, either way.
    pub fn set_unix_ms(&self, unix_ms: u64) {
        self.0.store(unix_ms, SeqCst);
    }
}

impl Clock for ManualClock {
    #[inline]
    fn unix_ms(&self) -> u64 {
        self.0.load(SeqCst)
    }

    #[inline(always)]
    fn trusted_unix_ms(&self, _is_busy: bool, _: Sealed) -> Option<u64> {
        Some(self.unix_ms())
    }
}
