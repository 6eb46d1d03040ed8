use std::time::Duration;

use super::{Clock, Sealed};

pub(super) const NANOS_PER_MS: u32 = 1_000_000;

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

    #[inline(always)]
    fn trusted_unix_ms(&self, _is_busy: bool, _: Sealed) -> Option<u64> {
        Some(read().0)
    }
}

/// The OS's Unix millisecond, and how many nanoseconds of it have gone.
///
/// `SystemTime` makes the same call, but behind three functions that a lone call would find cold.
#[cfg(all(target_os = "linux", target_pointer_width = "64"))]
#[allow(unsafe_code, reason = "std's wrapper is not inlined")]
#[inline(always)]
pub(super) fn read() -> (u64, u32) {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid to write. With that, this clock cannot fail.
    unsafe { libc::clock_gettime(libc::CLOCK_REALTIME, &raw mut time) };
    // Linux keeps the clock between the years 1970 and 2262.
    let (seconds, nanos) = (time.tv_sec.cast_unsigned(), time.tv_nsec as u32);
    (seconds.wrapping_mul(1000).wrapping_add((nanos / NANOS_PER_MS).into()), nanos % NANOS_PER_MS)
}

/// The same, on any other system. A time before 1970 reads as zero.
#[cfg(not(all(target_os = "linux", target_pointer_width = "64")))]
#[inline]
pub(super) fn read() -> (u64, u32) {
    let time = std::time::UNIX_EPOCH.elapsed().unwrap_or_default();
    (crate::layout::millis(time), time.subsec_nanos() % NANOS_PER_MS)
}

/// How much of the OS's current millisecond has gone.
pub(crate) fn into_millisecond() -> Duration {
    Duration::new(0, read().1)
}
