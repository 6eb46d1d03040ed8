//! The public generator: the engine, with a clock, a node and waiting around it.

mod block;
mod builder;
mod health;
mod local;
#[cfg_attr(not(feature = "std"), path = "no_os.rs")]
mod os;
mod plan;
mod settings;
mod shared;
mod start;

use alloc::sync::Arc;
use core::fmt;

pub use block::Block;
pub use builder::Builder;
pub use health::Health;
pub use local::Local;
use shared::Shared;

use crate::{
    clock::{Clock, DefaultClock},
    engine::{Attempt, Engine, MintError, Run},
    id::Id,
    layout::Layout,
};

/// Mints IDs for one node. Share it by reference, keep it in a `static`, or clone it: clones are
/// the same generator.
///
/// ```
/// use std::sync::LazyLock;
/// use snowmint::{Generator, Layout};
///
/// static IDS: LazyLock<Generator> =
///     LazyLock::new(|| Generator::new(Layout::CLASSIC, 7).expect("node 7 fits the layout"));
///
/// // Build it before any fork. Children that each built their own on node 7 would repeat IDs.
/// LazyLock::force(&IDS);
/// let (first, second) = (IDS.next_id()?, IDS.next_id()?);
/// assert!(first < second);
/// # Ok::<(), snowmint::MintError>(())
/// ```
pub struct Generator<C = DefaultClock> {
    engine: Engine,
    clock: Arc<C>,
    shared: Arc<Shared>,
}

impl Generator {
    /// Starts a generator with a store, another clock or other settings.
    pub fn builder(layout: Layout) -> Builder {
        Builder::new(layout, DefaultClock::default)
    }
}

impl<C: Clock> Generator<C> {
    /// Mints an ID without waiting. It takes no lock, allocates nothing and does no I/O.
    ///
    /// # Errors
    ///
    /// If no ID can be minted now; [`MintError::retry_after`] says whether one can later.
    #[inline(always)]
    pub fn try_next_id(&self) -> Result<Id, MintError> {
        self.mint(1, Self::take).map(|run| Id::from_bits(run.first))
    }

    /// Takes from 1 to `max` IDs with one atomic write and without waiting: as many as the tick
    /// has left. A `max` of 0 gives an empty block.
    ///
    /// ```
    /// # let ids = snowmint::Generator::new(snowmint::Layout::CLASSIC, 7)?;
    /// let block = ids.try_reserve_up_to(500)?;
    /// assert!((1..=500).contains(&block.len()));
    /// assert!(block.is_sorted());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`try_next_id`](Self::try_next_id).
    #[inline]
    pub fn try_reserve_up_to(&self, max: usize) -> Result<Block, MintError> {
        let run = match max {
            0 => self.shared.check().map(|()| None)?,
            _ => Some(self.mint(max as u64, Self::take)?),
        };
        Ok(self.block(run))
    }

    /// A handle for one thread or task, which mints most IDs with no atomic write.
    pub fn local(&self) -> Local<C> {
        Local::new(self.clone())
    }

    /// The layout of the IDs.
    pub fn layout(&self) -> &Layout {
        &self.shared.layout
    }

    #[inline]
    fn block(&self, run: Option<Run>) -> Block {
        Block::new(run, self.engine.rules.geometry.sequence, self.shared.process)
    }

    /// The hot path, and one call to `otherwise` for all the rest.
    #[inline(always)]
    fn mint(
        &self,
        want: u64,
        otherwise: impl FnOnce(&Self, Attempt, u64) -> Result<Run, MintError>,
    ) -> Result<Run, MintError> {
        if !self.shared.is_open() {
            return otherwise(self, Attempt::Undecided, want);
        }
        match self.engine.try_same_tick(&*self.clock, want) {
            Attempt::Won(run) => Ok(run),
            Attempt::Lost => otherwise(self, Attempt::Lost, want),
            attempt => otherwise(self, attempt, want),
        }
    }

    #[cold]
    #[inline(never)]
    fn take(&self, attempt: Attempt, want: u64) -> Result<Run, MintError> {
        self.take_inline(attempt, want)
    }

    #[inline(always)]
    fn take_inline(&self, attempt: Attempt, want: u64) -> Result<Run, MintError> {
        self.shared.check()?;
        self.engine
            .take(attempt, &*self.clock, want)
            .inspect_err(|error| self.shared.holding.refused(error, &self.engine))
    }
}

impl<C> Clone for Generator<C> {
    fn clone(&self) -> Self {
        Self { engine: self.engine.clone(), clock: self.clock.clone(), shared: self.shared.clone() }
    }
}

impl<C> fmt::Debug for Generator<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator")
            .field("layout", &self.shared.layout)
            .field("rollback", &self.engine.rules.rollback)
            .finish_non_exhaustive()
    }
}
