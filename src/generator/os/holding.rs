//! A running generator's hold on its node.

use std::{mem, time::Duration};

use crate::{
    engine::{MintError, Rules, View},
    fork::Process,
    ownership::{Ownership, Renewer, lease},
    store::StoreError,
};

/// Dropping it gives the node back. In a forked child it does nothing: the node is the parent's.
pub(crate) struct Holding {
    ownership: Ownership,
    process: Process,
    pub(super) max_wait: Duration,
}

/// The store's part of [`Health`](crate::Health).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct StoreHealth {
    pub(crate) grant_left: Option<Duration>,
    pub(crate) error: Option<StoreError>,
}

impl Holding {
    pub(super) fn new(ownership: Ownership, max_wait: Duration) -> Self {
        Self { ownership, process: Process::current(), max_wait }
    }

    /// Wakes the renewal thread for a caller at the ceiling: after a suspend it is still asleep.
    #[cold]
    pub(crate) fn refused(&self, error: &MintError) {
        if let (MintError::GrantEnded { .. }, Some(renewer)) = (error, self.renewer()) {
            renewer.wake();
        }
    }

    pub(crate) fn health(&self, rules: &Rules, view: View, is_open: bool) -> StoreHealth {
        let Some(renewer) = self.renewer() else {
            return StoreHealth::default();
        };
        let grant_left = if is_open { lease::time_left(rules, view) } else { Duration::ZERO };
        StoreHealth { grant_left: Some(grant_left), error: renewer.last_error() }
    }

    /// A second call does nothing.
    pub(super) fn release(&self) -> Result<(), StoreError> {
        match &self.ownership {
            _ if !self.process.is_current() => {}
            Ownership::Leased(renewer) => return renewer.stop(),
            Ownership::Registered(registration) => registration.leave(),
            Ownership::Isolated => {}
        }
        Ok(())
    }

    /// `None` in a forked child, where the thread is gone and its locks may be held for ever.
    fn renewer(&self) -> Option<&Renewer> {
        match &self.ownership {
            Ownership::Leased(renewer) if self.process.is_current() => Some(renewer),
            _ => None,
        }
    }
}

impl Drop for Holding {
    fn drop(&mut self) {
        let _ = self.release();
        if !self.process.is_current() {
            // Dropping the thread's handle would touch a thread that this process does not have.
            mem::forget(mem::take(&mut self.ownership));
        }
    }
}
