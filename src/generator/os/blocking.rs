//! The calls that may block the calling thread.

use super::wait::WaitBudget;
use crate::{
    build_error::BuildError,
    clock::Clock,
    engine::{MintError, Run},
    generator::{Generator, Local},
    id::Id,
    layout::Layout,
    store::StoreError,
};

impl Generator {
    /// A generator with every default, for a node that no other live process has.
    ///
    /// It waits for the next tick, so that a quick restart repeats nothing.
    ///
    /// # Errors
    ///
    /// As [`Builder::build`](crate::Builder::build).
    pub fn new(layout: Layout, node: u64) -> Result<Self, BuildError> {
        Self::builder(layout).node(node).build()
    }
}

impl<C: Clock> Generator<C> {
    /// Mints an ID, sleeping through a full tick if it must.
    ///
    /// # Errors
    ///
    /// If no ID can be minted within [`max_wait`](crate::Builder::max_wait), or the
    /// [`Rollback`](crate::Rollback) policy says not to wait.
    #[inline(always)]
    pub fn next_id(&self) -> Result<Id, MintError> {
        self.mint(1, Self::wait_and_retry).map(|run| Id::from_bits(run.first))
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
            let run = self.mint(buffer.len() as u64, Self::wait_and_retry)?;
            buffer = self.block(Some(run)).write_to(buffer);
        }
        Ok(())
    }

    /// Stops this generator, its clones and their handles, and gives the node back to the store.
    /// Dropping the last clone does the same, but cannot report a failure; a generator in a
    /// `static` is never dropped.
    ///
    /// Minting stops at once. The call then waits up to five seconds for the store. Closing again
    /// does nothing.
    ///
    /// # Errors
    ///
    /// If the store could not be told. No ID is at risk: the node is freed as after a crash.
    pub fn close(&self) -> Result<(), StoreError> {
        self.shared.stop_minting();
        self.shared.holding.release()
    }

    #[cold]
    #[inline(never)]
    fn wait_and_retry(&self, refusal: MintError, want: u64) -> Result<Run, MintError> {
        self.shared.holding.refused(&refusal, &self.engine);
        self.wait_budget().sleep_until(refusal, || self.mint(want, Self::give_up))
    }

    /// Not part of the API. The Python package sleeps in its own way, and asks this how long to
    /// sleep after each refusal of one call.
    #[doc(hidden)]
    pub fn __naps(
        &self,
    ) -> impl FnMut(MintError) -> Result<core::time::Duration, MintError> + Send + Sync + use<C>
    {
        let mut budget = self.wait_budget();
        move |refusal| budget.nap(refusal)
    }

    pub(crate) fn wait_budget(&self) -> WaitBudget {
        WaitBudget::new(self.shared.holding.max_wait, self.engine.rules.rollback)
    }
}

impl<C: Clock> Local<C> {
    /// Mints an ID, sleeping through a full tick if it must.
    ///
    /// # Errors
    ///
    /// As [`Generator::next_id`].
    #[inline(always)]
    pub fn next_id(&mut self) -> Result<Id, MintError> {
        self.mint(Generator::wait_and_retry)
    }
}
