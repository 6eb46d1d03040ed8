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
    engine::{Engine, MintError, Run},
    fork::LifecycleVersion,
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
        self.mint(1, Self::give_up).map(|run| Id::from_bits(run.first))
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
            _ => Some(self.mint(max as u64, Self::give_up)?),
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

    /// Stands for this generator at the present [`LifecycleVersion`]. A call that finds the generator
    /// open leaves this beside the word, so later calls check for a fork, `close` and `suspend` with
    /// one comparison.
    ///
    /// Generators that were built apart can share a word, and close apart. They then take turns at
    /// leaving theirs.
    #[inline(always)]
    fn lifecycle_key(&self) -> u64 {
        LifecycleVersion::current().0.wrapping_add(Arc::as_ptr(&self.shared).addr() as u64)
    }

    /// Takes from 1 to `want` IDs. If the engine refuses, `on_refusal` gives the answer.
    #[inline(always)]
    fn mint(&self, want: u64, on_refusal: impl OnRefusal<C>) -> Result<Run, MintError> {
        if self.engine.checked_key().load(Relaxed) != self.lifecycle_key() {
            self.check_open()?;
        }
        self.engine.take(&*self.clock, want).or_else(|refusal| on_refusal(self, refusal, want))
    }

    #[cold]
    #[inline(never)]
    fn check_open(&self) -> Result<(), MintError> {
        // The version is read first, so a `close` that this check misses changes it afterwards.
        let key = self.lifecycle_key();
        self.shared.check()?;
        self.engine.checked_key().store(key, Relaxed);
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn give_up(&self, refusal: MintError, _want: u64) -> Result<Run, MintError> {
        self.shared.holding.refused(&refusal, &self.engine);
        Err(refusal)
    }
}

/// What a call does when the engine refuses it so many IDs: give up, or wait and try again.
trait OnRefusal<C>: FnOnce(&Generator<C>, MintError, u64) -> Result<Run, MintError> {}

impl<C, F: FnOnce(&Generator<C>, MintError, u64) -> Result<Run, MintError>> OnRefusal<C> for F {}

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
