use core::time::Duration;

use super::{Generator, os::StoreHealth};
use crate::{clock::Clock, layout::Node};

/// A generator's state at one moment, from [`Generator::health`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    node: Node,
    lead: Duration,
    rollbacks: u64,
    full_ticks: u64,
    expires_in: Duration,
    store: StoreHealth,
}

impl<C: Clock> Generator<C> {
    /// A cheap snapshot for metrics and readiness checks. It does no I/O, and minting counts
    /// nothing per ID to provide it.
    pub fn health(&self) -> Health {
        let (view, rules) = (self.engine.view(&*self.clock), &self.engine.rules);
        let (geometry, position) = (&rules.geometry, rules.position(view));
        let (rollbacks, full_ticks) = self.engine.tallies();
        Health {
            node: view.grant.node(geometry),
            lead: Duration::from_millis(geometry.start_of(position).since(view.now)),
            rollbacks,
            full_ticks,
            expires_in: Duration::from_millis(geometry.expiry().since(view.now)),
            store: self.shared.holding.health(rules, view, self.shared.is_open()),
        }
    }
}

impl Health {
    /// The node that new ticks are opened on. With a store it can change.
    pub fn node(&self) -> u64 {
        self.node.0
    }

    /// How far the time in the IDs is ahead of the clock: after a burst under
    /// [`max_lead`](crate::Builder::max_lead), after a rollback, or above an inherited floor.
    pub fn lead(&self) -> Duration {
        self.lead
    }

    /// How many times calls have found that the clock had stepped back. A step that stays within
    /// the lead left by an earlier one is not counted.
    pub fn rollbacks(&self) -> u64 {
        self.rollbacks
    }

    /// How many ticks calls have found full, and so waited, borrowed or were refused.
    pub fn full_ticks(&self) -> u64 {
        self.full_ticks
    }

    /// The time until the layout runs out of ticks.
    pub fn expires_in(&self) -> Duration {
        self.expires_in
    }

    /// How long minting can go on if the store stops answering now. `None` without a store.
    #[cfg(feature = "std")]
    pub fn grant_left(&self) -> Option<Duration> {
        self.store.grant_left
    }

    /// Why the last renewal failed. `None` again once one succeeds.
    #[cfg(feature = "std")]
    pub fn store_error(&self) -> Option<&crate::store::StoreError> {
        self.store.error.as_ref()
    }
}
