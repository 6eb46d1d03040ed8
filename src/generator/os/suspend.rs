//! Stopping a generator for a snapshot of its process, and starting it again.

use std::sync::{MutexGuard, PoisonError};

use super::startup::wait_to_pass;
use crate::{
    build_error::BuildError,
    clock::{Clock, Deadline},
    engine::MintError,
    generator::Generator,
    ownership::Renewer,
    store::StoreError,
};

impl<C: Clock> Generator<C> {
    /// Gives the node back and closes the connection. Call it before a snapshot of the process or
    /// its machine. Each copy then calls [`resume`](Self::resume), and they share no ID.
    ///
    /// Until then, this generator, its clones and their handles return [`MintError::Suspended`]. A
    /// [`Block`](crate::Block) that was taken before stays valid, but each copy would have the same
    /// IDs in it, so use it up or drop it first.
    ///
    /// It waits up to five seconds for the store. It does nothing if the generator is suspended or
    /// closed already.
    ///
    /// ```
    /// use snowmint::{Generator, Layout, MintError, store::DirStore};
    ///
    /// # let directory = tempfile::tempdir()?;
    /// # let store = DirStore::new(directory.path());
    /// let ids = Generator::builder(Layout::CLASSIC).nodes(..).store(store).build()?;
    /// ids.suspend()?;
    /// assert_eq!(ids.next_id(), Err(MintError::Suspended));
    /// ids.resume()?;
    /// ids.next_id()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the store could not be told. The generator is suspended all the same, and its node is
    /// freed as after a crash.
    ///
    /// Also if there is no store, since every copy would then have the same node. Nothing is changed.
    pub fn suspend(&self) -> Result<(), StoreError> {
        let Some((renewer, _lock)) = self.lock_suspension() else {
            return self.shared.check().map_or(Ok(()), |()| {
                let message = "a generator with no store cannot be suspended, because every copy of it would have the same node; give it a store";
                Err(StoreError::config(message))
            });
        };
        if self.shared.check().is_err() {
            return Ok(());
        }
        self.shared.toggle_suspended();
        renewer.suspend()
    }

    /// Claims a node after [`suspend`](Self::suspend), waiting as [`build`](crate::Builder::build)
    /// does. New IDs are greater than those from before. It does nothing if the generator is minting.
    ///
    /// # Errors
    ///
    /// As `build`. The generator then stays suspended, and the call can be made again. Also if it
    /// was closed, or belongs to the parent of this process.
    pub fn resume(&self) -> Result<(), BuildError> {
        let locked = self.lock_suspension();
        let renewer = match (self.shared.check(), &locked) {
            (Ok(()), _) => return Ok(()),
            (Err(MintError::Suspended), Some((renewer, _))) => renewer,
            (Err(why), _) => {
                return Err(StoreError::config(format!("{why}")).into());
            }
        };
        let (engine, clock) = (&self.engine, &*self.clock);
        let mut deadline = Deadline::after(self.shared.holding.claim_timeout);
        renewer.claim(None, &mut deadline)?;
        if let Err(by) = wait_to_pass(engine.view(clock).floor, &engine.rules, clock, &mut deadline)
        {
            let _ = renewer.suspend();
            return Err(BuildError::FloorAhead { by, from_above: false });
        }
        if engine.rules.rollback.mints_ahead() {
            engine.allow_lead_above_floor(engine.view(clock));
        }
        self.shared.toggle_suspended();
        Ok(())
    }

    /// `None` if there is no store, or this is a forked child.
    fn lock_suspension(&self) -> Option<(&Renewer, MutexGuard<'_, ()>)> {
        let holding = &self.shared.holding;
        Some((
            holding.renewer()?,
            holding.suspension.lock().unwrap_or_else(PoisonError::into_inner),
        ))
    }
}
