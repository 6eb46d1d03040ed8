//! The public generator: the engine, with a clock, a life cycle and waiting around it.

mod block;
mod builder;
mod error;
mod health;
mod life;
mod local;
mod plan;
#[cfg(feature = "std")]
mod registry;
#[cfg(feature = "std")]
mod renewal;
mod start;
#[cfg(feature = "std")]
mod wait;

use alloc::sync::Arc;
use core::fmt;

pub use block::Block;
pub use builder::Builder;
pub use error::BuildError;
pub use health::Health;
use life::Life;
pub use local::Local;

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
/// let (first, second) = (IDS.next_id()?, IDS.next_id()?);
/// assert!(first < second);
/// # Ok::<(), snowmint::MintError>(())
/// ```
pub struct Generator<C = DefaultClock> {
    engine: Engine,
    clock: Arc<C>,
    life: Arc<Life>,
}

impl Generator {
    /// A generator with every default, for a node that no other live process has.
    ///
    /// It waits for the next tick, so that a quick restart repeats nothing.
    ///
    /// # Errors
    ///
    /// As [`Builder::build`].
    #[cfg(feature = "std")]
    pub fn new(layout: Layout, node: u64) -> Result<Self, BuildError> {
        Self::builder(layout).node(node).build()
    }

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
            0 => self.life.check().map(|()| None)?,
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
        &self.life.layout
    }

    #[inline]
    fn block(&self, run: Option<Run>) -> Block {
        Block::new(run, self.engine.rules.geometry.sequence, self.life.process)
    }

    /// The hot path, and one call to `otherwise` for all the rest.
    #[inline(always)]
    fn mint(
        &self,
        want: u64,
        otherwise: impl FnOnce(&Self, Attempt, u64) -> Result<Run, MintError>,
    ) -> Result<Run, MintError> {
        if !self.life.is_open() {
            return otherwise(self, Attempt::Undecided, want);
        }
        match self.engine.try_same_tick(&*self.clock, want) {
            Attempt::Won(run) => Ok(run),
            Attempt::Lost => otherwise(self, Attempt::Lost, want),
            Attempt::Undecided => otherwise(self, Attempt::Undecided, want),
        }
    }

    #[cold]
    #[inline(never)]
    fn take(&self, attempt: Attempt, want: u64) -> Result<Run, MintError> {
        self.life.check()?;
        self.engine.take(attempt, &*self.clock, want).inspect_err(|error| self.life.refused(error))
    }
}

#[cfg(feature = "std")]
impl<C: Clock> Generator<C> {
    /// Mints an ID, sleeping through a full tick if it must.
    ///
    /// # Errors
    ///
    /// If no ID can be minted within [`max_wait`](Builder::max_wait), or the
    /// [`Rollback`](crate::Rollback) policy says not to wait.
    #[inline(always)]
    pub fn next_id(&self) -> Result<Id, MintError> {
        self.mint(1, Self::take_waiting).map(|run| Id::from_bits(run.first))
    }

    /// Fills `buffer` with rising IDs, sleeping through full ticks if it must.
    ///
    /// ```
    /// # let ids = snowmint::Generator::new(snowmint::Layout::CLASSIC, 7)?;
    /// let mut buffer = vec![snowmint::Id::default(); 10_000];
    /// ids.fill(&mut buffer)?;
    /// assert!(buffer.is_sorted());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`next_id`](Self::next_id), with `max_wait` counted afresh for each tick's IDs. The
    /// start of the buffer may then hold new IDs, and the rest is unchanged.
    pub fn fill(&self, mut buffer: &mut [Id]) -> Result<(), MintError> {
        while !buffer.is_empty() {
            let run = self.mint(buffer.len() as u64, Self::take_waiting)?;
            buffer = self.block(Some(run)).write_to(buffer);
        }
        Ok(())
    }

    /// Stops this generator, its clones and their handles, and gives the node back to the store.
    /// Dropping the last clone does the same, but cannot report a failure; a generator in a
    /// `static` is never dropped.
    ///
    /// It blocks until the store answers or its deadline passes. Closing again does nothing.
    ///
    /// # Errors
    ///
    /// If the store could not be told. No ID is at risk: the node is freed as after a crash.
    pub fn close(&self) -> Result<(), crate::store::StoreError> {
        self.life.close()
    }

    #[cold]
    #[inline(never)]
    fn take_waiting(&self, attempt: Attempt, want: u64) -> Result<Run, MintError> {
        self.take(attempt, want).or_else(|refusal| {
            self.patience().sleep_until(refusal, || self.take(Attempt::Undecided, want))
        })
    }

    pub(crate) fn patience(&self) -> wait::Patience {
        wait::Patience::new(self.life.max_wait, self.engine.rules.rollback)
    }
}

impl<C> Clone for Generator<C> {
    fn clone(&self) -> Self {
        Self { engine: self.engine.clone(), clock: self.clock.clone(), life: self.life.clone() }
    }
}

impl<C> fmt::Debug for Generator<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Generator")
            .field("layout", &self.life.layout)
            .field("rollback", &self.engine.rules.rollback)
            .finish_non_exhaustive()
    }
}
