//! IDs and wall-clock time.

use core::ops::{Bound, RangeBounds, RangeInclusive};
#[cfg(feature = "std")]
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{Layout, Span, UnixMs};
use crate::id::Id;

impl Layout {
    /// The first and the last ID that any node can mint in a range of milliseconds since 1970, so
    /// that a query by time is a scan of the primary key.
    ///
    /// The range is clamped to the layout's time, and is `None` if nothing is left of it. A tick
    /// that is partly in the range counts whole, so two adjacent ranges share no ID only if they
    /// meet where a tick starts.
    ///
    /// ```
    /// use snowmint::Layout;
    ///
    /// let layout = Layout::CLASSIC;
    /// let second = layout.bounds_unix_ms(1_800_000_000_000..1_800_000_001_000).unwrap();
    /// assert!(second.contains(&layout.compose(1_800_000_000_999, 1023, 4095)?));
    /// assert!(!second.contains(&layout.compose(1_800_000_001_000, 0, 0)?));
    /// assert_eq!(layout.bounds_unix_ms(..layout.epoch_unix_ms()), None);
    /// # Ok::<(), snowmint::FieldError>(())
    /// ```
    pub fn bounds_unix_ms(&self, range: impl RangeBounds<u64>) -> Option<RangeInclusive<Id>> {
        self.bounds_in(range, |&ms| ms.into(), 1)
    }

    /// As [`bounds_unix_ms`](Self::bounds_unix_ms), for a range of `SystemTime`.
    ///
    /// ```
    /// use std::time::{Duration, SystemTime};
    /// use snowmint::{Generator, Layout};
    ///
    /// let id = Generator::new(Layout::CLASSIC, 7)?.next_id()?;
    /// let an_hour_ago = SystemTime::now() - Duration::from_secs(3600);
    /// assert!(Layout::CLASSIC.bounds(an_hour_ago..).unwrap().contains(&id));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(feature = "std")]
    pub fn bounds(&self, range: impl RangeBounds<SystemTime>) -> Option<RangeInclusive<Id>> {
        let unix_ns = |time: &SystemTime| match time.duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos().cast_signed(),
            Err(before) => -before.duration().as_nanos().cast_signed(),
        };
        self.bounds_in(range, unix_ns, 1_000_000)
    }

    /// `count` gives a time as units since 1970, of which `per_ms` make a millisecond.
    fn bounds_in<T>(
        &self,
        range: impl RangeBounds<T>,
        count: impl Fn(&T) -> i128,
        per_ms: i128,
    ) -> Option<RangeInclusive<Id>> {
        let geometry = &self.geometry;
        let inclusive = |bound, inward| match bound {
            Bound::Included(time) => Some(count(time)),
            Bound::Excluded(time) => Some(count(time) + inward),
            Bound::Unbounded => None,
        };
        let earliest = i128::from(geometry.epoch.0) * per_ms;
        let latest = i128::from(geometry.expiry().0) * per_ms - 1;
        let first = inclusive(range.start_bound(), 1).map_or(earliest, |time| time.max(earliest));
        let last = inclusive(range.end_bound(), -1).map_or(latest, |time| time.min(latest));

        let tick_bits =
            |time| geometry.time.place(geometry.tick_at(UnixMs((time / per_ms) as u64)).0);
        let low_bits = Span::new(0, geometry.time.shift).mask;
        (first <= last)
            .then(|| Id::from_bits(tick_bits(first))..=Id::from_bits(tick_bits(last) + low_bits))
    }
}

#[cfg(feature = "std")]
impl super::Parts {
    /// The start of the ID's tick.
    ///
    /// ```
    /// use std::time::{Duration, UNIX_EPOCH};
    ///
    /// let parts = snowmint::Layout::DISCORD.decode("175928847299117063".parse()?)?;
    /// assert_eq!(parts.time(), UNIX_EPOCH + Duration::from_millis(1_462_015_105_796));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    ///
    /// If the platform's `SystemTime` ends before that time. On Unix it never does, and no preset
    /// reaches the end of Windows's, in the year 30828.
    pub fn time(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_millis(self.unix_ms())
    }
}
