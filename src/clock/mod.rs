//! Where a generator gets the time.
//!
//! | Clock | A reading costs | Choose it |
//! |---|---|---|
//! | `TscClock` | a read of the CPU's counter | by default: no thread, and never stale |
//! | `TickerClock` | one load | for the highest rate; a background thread keeps the time while calls are dense |
//! | `TickerClock::awake()` | one load | for the quickest call at any rate; that thread never rests |
//! | `SystemClock` | a call to the OS | to depend on nothing else |
//! | [`ManualClock`] | one load | in tests |
//! | `AnyClock` | a branch more than the clock inside it | to choose among these at run time |

#[cfg(feature = "std")]
mod any;
#[cfg(feature = "std")]
mod deadline;
mod manual;
#[cfg(feature = "std")]
mod system;
#[cfg(feature = "std")]
mod ticker;
#[cfg(feature = "std")]
mod tsc;

pub use manual::ManualClock;
pub(crate) use private::Sealed;
#[cfg(feature = "std")]
pub use {any::AnyClock, system::SystemClock, ticker::TickerClock, tsc::TscClock};
#[cfg(feature = "std")]
pub(crate) use {deadline::Deadline, system::into_millisecond};

#[cfg(feature = "std")]
pub(crate) type DefaultClock = TscClock;
/// No clock: without `std` the caller must give one.
#[cfg(not(feature = "std"))]
pub(crate) type DefaultClock = ();

mod private {
    /// No other crate can name it, and so none can call or override a method that takes it.
    #[derive(Debug)]
    pub struct Sealed;
}

/// A source of wall-clock time. It may step either way or stand still: no reading can make a
/// generator repeat an ID.
///
/// ```
/// use snowmint::clock::{Clock, SystemClock};
///
/// /// The OS clock, corrected by a known offset.
/// struct Corrected(i64);
///
/// impl Clock for Corrected {
///     fn unix_ms(&self) -> u64 {
///         SystemClock::new().unix_ms().saturating_add_signed(self.0)
///     }
/// }
/// ```
pub trait Clock: Send + Sync + 'static {
    /// Milliseconds since 1970. It is read for every ID, and may be cached.
    fn unix_ms(&self) -> u64;

    /// The same, never cached. It is read before any refusal, and to open a tick on a clock of
    /// your own.
    fn fresh_unix_ms(&self) -> u64 {
        self.unix_ms()
    }

    /// `unix_ms`, or 0 if the clock has to do more work to tell. It keeps a handle's code small.
    #[doc(hidden)]
    #[inline]
    fn ready_unix_ms(&self, _: Sealed) -> u64 {
        self.unix_ms()
    }

    /// A reading on which a tick may be opened, or `None` from a clock of another crate.
    ///
    /// Outside a busy tick a cached time has nearly always run out, and looking at it would only
    /// touch more cold memory. So there the OS is asked.
    #[doc(hidden)]
    #[inline]
    fn trusted_unix_ms(&self, _is_busy: bool, _: Sealed) -> Option<u64> {
        None
    }

    /// A tick is busy once it has had this many more IDs than its first. At 0, the OS is never asked
    /// in this clock's place. A generator asks once, so that its calls need not look inside an
    /// `AnyClock`.
    ///
    /// The change of path costs one call some cold code, so by default it comes late enough to stay
    /// out of the p99.
    #[doc(hidden)]
    fn busy_after(&self, _: Sealed) -> u64 {
        256
    }
}
