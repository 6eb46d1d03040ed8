//! Deterministic generators, for the tests of programs that use this crate.

use std::time::Duration;

use crate::{
    Generator, Layout, TypedGenerator, TypedId,
    clock::{AnyClock, ManualClock},
};

/// A year in, IDs are as long as real ones, so a test notices if JavaScript would round them.
const START_MS: u64 = 365 * 24 * 60 * 60 * 1000;

impl Generator<AnyClock> {
    /// A generator for tests, of the type that [`Config`](crate::Config) builds. Every one with the
    /// same layout mints the same IDs in the same order, so never use it in production.
    ///
    /// It is on node 0, and its clock stands still 365 days after the epoch, or halfway through a
    /// layout that lasts less than two years. When a tick is full it goes on to the next without
    /// waiting. To move the time yourself, see [`AnyClock`].
    ///
    /// ```
    /// use snowmint::{Generator, Layout};
    ///
    /// let ids = Generator::for_tests(Layout::CLASSIC);
    /// assert_eq!(ids.next_id()?.get(), 132271570944000000);
    /// assert_eq!(ids.next_id()?.get(), 132271570944000001);
    /// # Ok::<(), snowmint::MintError>(())
    /// ```
    pub fn for_tests(layout: Layout) -> Self {
        let life_ms = layout.expiry_unix_ms() - layout.epoch_unix_ms();
        let clock = ManualClock::at_unix_ms(layout.epoch_unix_ms() + START_MS.min(life_ms / 2));
        let builder = Generator::builder(layout).clock(AnyClock::from(clock)).node(0).isolated();
        let built = builder.max_lead(Duration::from_millis(life_ms)).build();
        built.expect("every layout has node 0, and the clock is within its time")
    }
}

impl<T: TypedId> TypedGenerator<T, AnyClock> {
    /// As [`Generator::for_tests`], with the type's layout.
    pub fn for_tests() -> Self {
        Self::of_matching(Generator::for_tests(T::LAYOUT))
    }
}
