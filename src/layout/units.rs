//! The three kinds of number that must not be mixed up.
//!
//! They are `pub` only so that the sealed store trait can name them; no path exports them.

use core::{fmt, time::Duration};

/// A count of a layout's ticks since its epoch: the value of an ID's time field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tick(pub(crate) u64);

impl Tick {
    pub(crate) const fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// All of a layout's node parts, read together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(pub(crate) u64);

impl Node {
    #[cfg(feature = "std")]
    pub(crate) const fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// Milliseconds since 1970. Prints as an RFC 3339 time in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnixMs(pub(crate) u64);

impl UnixMs {
    /// Saturates.
    #[inline]
    pub(crate) const fn plus(self, ms: u64) -> Self {
        Self(self.0.saturating_add(ms))
    }

    /// The milliseconds by which this is after `earlier`, or zero.
    #[inline]
    pub(crate) const fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}

impl fmt::Display for UnixMs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match jiff::Timestamp::from_millisecond(self.0.try_into().unwrap_or(i64::MAX)) {
            Ok(time) => time.fmt(f),
            Err(_) => write!(f, "Unix ms {} (after the year 9999)", self.0),
        }
    }
}

/// Whole milliseconds, saturating.
pub(crate) fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}
