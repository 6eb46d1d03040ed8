use super::{Clock, ManualClock, Sealed, SystemClock, TickerClock, TscClock, system};
use crate::sync::out_of_line;

/// Any of this crate's clocks, chosen at run time. The default is a [`TscClock`].
///
/// With it, a service has one generator type in production, from [`Config`](crate::Config), and in
/// its tests, from [`Generator::for_tests`](crate::Generator::for_tests). A test that needs to move
/// the time converts a [`ManualClock`]:
///
/// ```
/// use snowmint::{Generator, Layout, clock::{AnyClock, ManualClock}};
///
/// let time = ManualClock::at_unix_ms(1_800_000_000_000);
/// let builder = Generator::builder(Layout::CLASSIC).node(0).isolated();
/// let ids: Generator<AnyClock> = builder.clock(AnyClock::from(time.clone())).build()?;
/// time.set_unix_ms(1_900_000_000_000);
/// assert_eq!(Layout::CLASSIC.decode(ids.next_id()?)?.unix_ms(), 1_900_000_000_000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct AnyClock(Chosen);

#[derive(Clone, Debug)]
enum Chosen {
    Tsc(TscClock),
    Ticker(TickerClock),
    System(SystemClock),
    Manual(ManualClock),
}

impl Clock for AnyClock {
    #[inline(always)]
    fn unix_ms(&self) -> u64 {
        match &self.0 {
            Chosen::Tsc(clock) => clock.unix_ms(),
            Chosen::Ticker(clock) => clock.unix_ms(),
            // These two cache nothing. Leaving them out keeps the inlined code small.
            Chosen::System(_) | Chosen::Manual(_) => self.fresh_unix_ms(),
        }
    }

    #[inline(never)]
    fn fresh_unix_ms(&self) -> u64 {
        match &self.0 {
            Chosen::Tsc(clock) => clock.fresh_unix_ms(),
            Chosen::Ticker(clock) => clock.fresh_unix_ms(),
            Chosen::System(clock) => clock.fresh_unix_ms(),
            Chosen::Manual(clock) => clock.fresh_unix_ms(),
        }
    }

    #[inline(always)]
    fn trusted_unix_ms(&self, is_busy: bool, _: Sealed) -> Option<u64> {
        if is_busy {
            out_of_line();
            return Some(self.unix_ms());
        }
        Some(system::read().0)
    }

    fn busy_after(&self, _: Sealed) -> u64 {
        match &self.0 {
            Chosen::Tsc(clock) => clock.busy_after(Sealed),
            Chosen::Ticker(clock) => clock.busy_after(Sealed),
            Chosen::System(clock) => clock.busy_after(Sealed),
            Chosen::Manual(_) => 0,
        }
    }
}

impl Default for AnyClock {
    fn default() -> Self {
        TscClock::new().into()
    }
}

impl From<TscClock> for AnyClock {
    fn from(clock: TscClock) -> Self {
        Self(Chosen::Tsc(clock))
    }
}

impl From<TickerClock> for AnyClock {
    fn from(clock: TickerClock) -> Self {
        Self(Chosen::Ticker(clock))
    }
}

impl From<SystemClock> for AnyClock {
    fn from(clock: SystemClock) -> Self {
        Self(Chosen::System(clock))
    }
}

impl From<ManualClock> for AnyClock {
    fn from(clock: ManualClock) -> Self {
        Self(Chosen::Manual(clock))
    }
}
