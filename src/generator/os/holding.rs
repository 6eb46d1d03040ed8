//! A running generator's hold on its node.

use std::{fmt::Display, mem, sync::Mutex, time::Duration};

use super::full_tick::FullTick;
use crate::{
    engine::{Engine, MintError, Rules, View},
    fork::Process,
    layout::millis,
    ownership::{Ownership, Renewer, lease},
    store::StoreError,
};

/// Dropping it gives the node back. In a forked child it does nothing: the node is the parent's.
pub(crate) struct Holding {
    ownership: Ownership,
    process: Process,
    pub(super) max_wait: Duration,
    pub(super) claim_timeout: Duration,
    /// Held throughout `suspend` and `resume`.
    pub(super) suspension: Mutex<()>,
    full_tick: FullTick,
}

/// The store's part of [`Health`](crate::Health).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct StoreHealth {
    pub(crate) grant_left: Option<Duration>,
    pub(crate) error: Option<StoreError>,
    pub(crate) lost_nodes: u64,
}

impl StoreHealth {
    pub(crate) fn cause(&self) -> Option<&dyn Display> {
        self.error.as_ref().map(|error| error as _)
    }
}

impl Holding {
    pub(super) fn new(ownership: Ownership, max_wait: Duration, claim_timeout: Duration) -> Self {
        Self {
            ownership,
            process: Process::current(),
            max_wait,
            claim_timeout,
            suspension: Mutex::new(()),
            full_tick: FullTick::new(),
        }
    }

    /// Wakes the renewal thread for a caller at the ceiling: after a suspend it is still asleep.
    #[cold]
    pub(crate) fn refused(&self, error: &MintError, engine: &Engine) {
        match (error, self.renewer()) {
            (MintError::GrantEnded { .. }, Some(renewer)) => renewer.wake(),
            (MintError::TickFull { .. } | MintError::ClockBehind { .. }, _) => {
                _ = self.full_tick.time_at(engine.position())
            }
            _ => {}
        }
    }

    /// For an engine that is waiting for the clock: whether it has been for longer than a tick.
    pub(crate) fn is_stuck(&self, engine: &Engine) -> bool {
        // A slewed or coarse clock makes a tick last a little longer.
        const LEEWAY_MS: u64 = 50;
        millis(self.full_tick.time_at(engine.position()))
            > engine.rules.geometry.tick_ms + LEEWAY_MS
    }

    pub(crate) fn health(&self, rules: &Rules, view: View, is_open: bool) -> StoreHealth {
        let Some(renewer) = self.renewer() else {
            return StoreHealth::default();
        };
        let grant_left = if is_open { lease::time_left(rules, view) } else { Duration::ZERO };
        let (error, lost_nodes) = renewer.report();
        StoreHealth { grant_left: Some(grant_left), error, lost_nodes }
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
    pub(super) fn renewer(&self) -> Option<&Renewer> {
        match &self.ownership {
            Ownership::Leased(renewer) if self.process.is_current() => Some(renewer),
            _ => None,
        }
    }
}

#[cfg(feature = "cli")]
impl<C: crate::clock::Clock> crate::Generator<C> {
    pub(crate) fn renewer(&self) -> Option<&Renewer> {
        self.shared.holding.renewer()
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
