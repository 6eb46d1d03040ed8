use std::time::{Duration, SystemTime};

use super::{Clock, Sealed};

/// Asks the OS for every reading.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SystemClock;

impl SystemClock {
    /// The OS's wall clock.
    pub const fn new() -> Self {
        Self
    }
}

impl Clock for SystemClock {
    #[inline]
    fn unix_ms(&self) -> u64 {
        read().0
    }

    #[inline]
    fn is_prompt(&self, _: Sealed) -> bool {
        true
    }
}

/// The OS's Unix millisecond, and how much of it has gone. A time before 1970 reads as zero.
#[inline]
pub(super) fn read() -> (u64, Duration) {
    let time = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let ms = time.as_secs().saturating_mul(1000).saturating_add(time.subsec_millis().into());
    (ms, Duration::new(0, time.subsec_nanos() % 1_000_000))
}

/// How much of the OS's current millisecond has gone.
pub(crate) fn into_millisecond() -> Duration {
    read().1
}
