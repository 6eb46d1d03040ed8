use core::{fmt, ops::RangeBounds, time::Duration};

use super::{DefaultClock, Generator, settings::Settings, start::start};
use crate::{build_error::BuildError, clock::Clock, engine::Rollback, id::Id, layout::Layout};

/// A generator's settings, from [`Generator::builder`]. Only the node has no default.
///
/// ```
/// use std::time::Duration;
/// use snowmint::{Generator, Layout, Rollback, clock::TickerClock};
///
/// let ids = Generator::builder(Layout::CLASSIC)
///     .node(7)
///     .clock(TickerClock::new())
///     .rollback(Rollback::Wait(Duration::from_millis(100)))
///     .spread(true)
///     .build()?;
/// # Ok::<(), snowmint::BuildError>(())
/// ```
#[must_use]
pub struct Builder<C = DefaultClock> {
    settings: Settings,
    clock: ClockChoice<C>,
}

enum ClockChoice<C> {
    /// Not made until it is known to be wanted, since that takes a calibration.
    Default(fn() -> C),
    Given(C),
}

impl<C> Builder<C> {
    pub(super) fn new(layout: Layout, default_clock: fn() -> C) -> Self {
        Self { settings: Settings::new(layout), clock: ClockChoice::Default(default_clock) }
    }

    /// Mints on this node. Without a store, you vouch that no other live process has it.
    pub fn node(self, node: u64) -> Self {
        self.nodes(node..=node)
    }

    /// Mints on whichever of these nodes the store grants. `..` is all of the layout's.
    pub fn nodes(mut self, nodes: impl RangeBounds<u64>) -> Self {
        self.settings.nodes = Some((nodes.start_bound().cloned(), nodes.end_bound().cloned()));
        self
    }

    /// Reads the time from this clock instead of a `TscClock`.
    pub fn clock<D: Clock>(self, clock: D) -> Builder<D> {
        Builder { settings: self.settings, clock: ClockChoice::Given(clock) }
    }

    /// Chooses what happens when the clock steps back. The default is [`Rollback::Continue`].
    pub fn rollback(mut self, rollback: Rollback) -> Self {
        self.settings.rollback = rollback;
        self
    }

    /// Lets a burst borrow ticks up to this far ahead of the clock. The default is zero.
    ///
    /// Without a store, a new generator starts this far ahead, because an earlier run may have
    /// borrowed as much. So do not lower it across a restart that is quicker than the old lead.
    pub fn max_lead(mut self, max_lead: Duration) -> Self {
        self.settings.max_lead = max_lead;
        self
    }

    /// Mints only IDs greater than this one, for moving over from another generator.
    ///
    /// The ID must have this layout. One of another layout can read as years ahead, and every new
    /// ID would then carry that time. With a store, one that is over a day ahead is refused, unless
    /// the store's marks are there already.
    ///
    /// Without a store, this is for an ID that you look up at each start, and minting begins above it
    /// at once. Give a fixed one as the setting `above` of a `Config`, which waits for the clock to
    /// pass it. Otherwise each restart would begin at the same tick.
    pub fn above(mut self, id: Id) -> Self {
        self.settings.above = Some(id);
        #[cfg(feature = "std")]
        {
            self.settings.os.above_is_fixed = false;
        }
        self
    }

    /// Starts each tick at a pseudo-random sequence in the lower half, unless the tick before was
    /// filled. Without it, at a low rate every sequence is 0, and `id % shards` picks one shard.
    pub fn spread(mut self, spread: bool) -> Self {
        self.settings.spread = spread;
        self
    }

    /// For tests: shares nothing with the process's other generators, and does not wait for the
    /// next tick at the start. Two isolated generators on one node repeat each other's IDs.
    /// With a store it changes nothing. Set a test's clock past the layout's first tick, which no
    /// generator mints.
    pub fn isolated(mut self) -> Self {
        self.settings.isolated = true;
        self
    }
}

#[cfg(feature = "std")]
impl<C> Builder<C> {
    /// Limits how long one call may wait. The default is a second plus a tick, and under
    /// [`Rollback::Wait`] its limit too. A call that cannot succeed in time returns at once. Time
    /// for which the process is frozen does not count.
    pub fn max_wait(mut self, max_wait: Duration) -> Self {
        self.settings.os.max_wait = Some(max_wait);
        self
    }

    /// Leases the node from a store, which keeps IDs unique across processes and restarts.
    pub fn store(mut self, store: impl crate::store::Store) -> Self {
        self.settings.os.lease.store = Some(alloc::boxed::Box::new(store));
        let takes_any = self.settings.os.takes_any_node_by_default && self.settings.nodes.is_none();
        if takes_any { self.nodes(..) } else { self }
    }

    /// Gives a new builder the two rules that only a [`Config`](crate::Config) has.
    pub(crate) fn of_config(mut self, above: Option<Id>) -> Self {
        self.settings.os.takes_any_node_by_default = true;
        self.settings.os.above_is_fixed = true;
        self.settings.above = above;
        self
    }

    /// Names the pool of nodes within the store, in up to 64 bytes. The default is `"default"`.
    /// IDs are unique within a namespace, not between two.
    pub fn namespace(mut self, namespace: impl Into<alloc::string::String>) -> Self {
        self.settings.os.lease.namespace = Some(namespace.into());
        self
    }

    /// Sets how far ahead of the clock a grant reaches, from a second (and two ticks) to a day.
    /// Each store has its own default.
    ///
    /// Minting rides out an outage of two thirds of it. While IDs lead the clock, as after a crash,
    /// a generator that fills its ticks has less in reserve: see [`Health::grant_left`](crate::Health::grant_left).
    pub fn term(mut self, term: Duration) -> Self {
        self.settings.os.lease.term = Some(term);
        self
    }

    /// Limits how long [`build`](Self::build) waits: for a free node, for a store that is busy or
    /// stuck, and for the clock to pass earlier IDs. The default is 5 seconds more than the
    /// term, if any. However short it is, the first request to the store gets 4 seconds.
    pub fn claim_timeout(mut self, claim_timeout: Duration) -> Self {
        self.settings.os.claim_timeout = Some(claim_timeout);
        self
    }
}

impl<C: Clock> Builder<C> {
    /// Makes the generator. It blocks for up to a tick, and with a store until a node is granted.
    ///
    /// # Errors
    ///
    /// If the settings make no sense, the clock is outside the layout's time, or the node cannot
    /// be had.
    pub fn build(self) -> Result<Generator<C>, BuildError> {
        let clock = match self.clock {
            ClockChoice::Default(make) => make(),
            ClockChoice::Given(clock) => clock,
        };
        start(self.settings, clock.into())
    }
}

impl<C> fmt::Debug for Builder<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Builder").field(&self.settings).finish()
    }
}
