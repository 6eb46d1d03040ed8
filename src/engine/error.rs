use core::{fmt, time::Duration};

use crate::layout::UnixMs;

/// Why no ID was minted. A refused call uses up none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MintError {
    /// This tick has no IDs left.
    #[non_exhaustive]
    TickFull {
        /// The time until the next tick can be opened, rounded up to a millisecond.
        next_in: Duration,
    },
    /// The clock is behind the IDs already minted, under [`Rollback::Fail`](crate::Rollback::Fail)
    /// or [`Rollback::Wait`](crate::Rollback::Wait).
    #[non_exhaustive]
    ClockBehind {
        /// How far.
        by: Duration,
    },
    /// The time that the store granted is used up, and the store has not yet granted more.
    /// Minting resumes by itself when it does.
    #[non_exhaustive]
    GrantEnded {
        /// The grant's end, in milliseconds since 1970.
        at_unix_ms: u64,
    },
    /// The layout has no ticks left.
    #[non_exhaustive]
    Expired {
        /// The layout's expiry, in milliseconds since 1970.
        at_unix_ms: u64,
    },
    /// The generator, or a clone of it, was closed.
    Closed,
    /// The generator was built before this process was forked, and belongs to the parent.
    Forked,
    /// The generator, or a clone of it, was suspended and has not been resumed.
    Suspended,
}

impl MintError {
    /// How long to wait before trying again, or `None` if waiting cannot help.
    pub const fn retry_after(&self) -> Option<Duration> {
        match *self {
            Self::TickFull { next_in: wait } | Self::ClockBehind { by: wait } => Some(wait),
            // Nothing says when the store will answer; this is about one round trip.
            Self::GrantEnded { .. } => Some(Duration::from_millis(5)),
            Self::Expired { .. } | Self::Closed | Self::Forked | Self::Suspended => None,
        }
    }
}

impl fmt::Display for MintError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::TickFull { next_in } => write!(
                f,
                "this tick is full; retry in {next_in:?}, or allow bursts with max_lead or more sequence bits"
            ),
            Self::ClockBehind { by } => write!(
                f,
                "the clock is {by:?} behind the IDs already minted; retry then, or use Rollback::Continue"
            ),
            Self::GrantEnded { at_unix_ms } => write!(
                f,
                "the store's grant ends at {} and is used up; retry, and see health() for the cause",
                UnixMs(at_unix_ms)
            ),
            Self::Expired { at_unix_ms } => write!(
                f,
                "the layout expired at {}; check the clock and the epoch, or move to a layout with more time bits",
                UnixMs(at_unix_ms)
            ),
            Self::Closed => f.write_str("the generator was closed; build a new one"),
            Self::Suspended => f.write_str("the generator is suspended; call resume"),
            Self::Forked => f.write_str(
                "the generator belongs to the parent of this forked process; build a new one, on a store or another node",
            ),
        }
    }
}

impl core::error::Error for MintError {}
