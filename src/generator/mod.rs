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
use core::{fmt, sync::atomic::Ordering::Relaxed};

pub use block::Block;
pub use builder::Builder;
pub use health::Health;
pub use local::Local;
use shared::Shared;

use crate::{
    clock::{Clock, DefaultClock},
    engine::{Attempt, Engine, MintError, Run},
    fork::Stamp,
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
// All that the usual call reads of it comes first, in 64 bytes.
#[repr(C)]
pub struct Generator<C = DefaultClock> {
    pub(crate) shared: Arc<Shared>,
    clock: Arc<C>,
    engine: Engine,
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

    /// Stands for this generator at the present [`Stamp`]. A call that finds the generator open leaves
    /// this beside the word, so later calls check for a fork, `close` and `suspend` with one comparison.
    ///
    /// Generators that were built apart can share a word, and close apart. They then take turns at
    /// leaving theirs.
    #[inline(always)]
    fn pass(&self) -> u64 {
        Stamp::current().0.wrapping_add(Arc::as_ptr(&self.shared).addr() as u64)
    }

    /// The usual call, and one call to `otherwise` for all the rest.
    #[inline(always)]
    fn mint(
        &self,
        want: u64,
        otherwise: impl FnOnce(&Self, Attempt, u64) -> Result<Run, MintError>,
    ) -> Result<Run, MintError> {
        let attempt = if self.engine.pass().load(Relaxed) == self.pass() {
            self.engine.try_formula(&*self.clock, want)
        } else {
            Attempt::Undecided
        };
        if let Attempt::Won(run) = attempt { Ok(run) } else { otherwise(self, attempt, want) }
    }

    #[cold]
    #[inline(never)]
    fn take(&self, attempt: Attempt, want: u64) -> Result<Run, MintError> {
        // The stamp is read first, so a `close` that this check misses changes it afterwards.
        let pass = self.pass();
        self.shared.check()?;
        // A needless write would take the cache line from the other threads.
        if self.engine.pass().load(Relaxed) != pass {
            self.engine.pass().store(pass, Relaxed);
        }
        self.engine
            .take(attempt, &*self.clock, want)
            .inspect_err(|error| self.shared.holding.refused(error, &self.engine))
    }
}

impl<C> Clone for Generator<C> {
    fn clone(&self) -> Self {
        Self { clock: self.clock.clone(), engine: self.engine.clone(), shared: self.shared.clone() }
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
