use alloc::{
    format,
    string::{String, ToString},
};
use core::time::Duration;

use super::{Generator, os::StoreHealth};
use crate::{
    clock::Clock,
    engine::{MintError, View},
    layout::Node,
};

/// A generator's state at one moment, from [`Generator::health`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    node: Node,
    lead: Duration,
    rollbacks: u64,
    full_ticks: u64,
    expires_in: Duration,
    /// What calls are refused with, unless that ends within a tick.
    refusal: Option<MintError>,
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
            refusal: self.lasting_refusal(view),
        }
    }

    fn lasting_refusal(&self, view: View) -> Option<MintError> {
        let (engine, holding) = (&self.engine, &self.shared.holding);
        let refusal = self.shared.check().err().or_else(|| engine.refusal(view))?;
        // A service that is not ready may get no calls, so this must wake the renewal as one would.
        holding.refused(&refusal, engine);
        let lasts = match refusal {
            MintError::TickFull { .. } => holding.is_stuck(engine),
            MintError::ClockBehind { by } => {
                by > Duration::from_millis(engine.rules.geometry.tick_ms)
                    || holding.is_stuck(engine)
            }
            _ => true,
        };
        lasts.then_some(refusal)
    }
}

impl Health {
    /// Whether IDs can be minted now, or within a tick. Use it as a service's readiness check.
    ///
    /// ```
    /// # let ids = snowmint::Generator::new(snowmint::Layout::CLASSIC, 7)?;
    /// assert!(ids.health().is_ready());
    /// ids.close()?;
    /// assert!(ids.health().reason().unwrap().contains("closed"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn is_ready(&self) -> bool {
        self.refusal.is_none()
    }

    /// Whether the generator is suspended, and so not ready until it is resumed.
    pub fn is_suspended(&self) -> bool {
        self.refusal == Some(MintError::Suspended)
    }

    /// Why the generator is not ready, and what to do about it. `None` if it is ready.
    pub fn reason(&self) -> Option<String> {
        Some(match (self.refusal?, self.store.cause()) {
            (MintError::TickFull { .. }, _) => {
                "the clock stands still, and its tick is full; check the clock".into()
            }
            (MintError::GrantEnded { .. }, Some(cause)) => {
                format!("the store's grant is used up: {cause}")
            }
            (MintError::GrantEnded { .. }, None) => {
                "the store's grant is used up, and a renewal is under way".into()
            }
            (refusal, _) => refusal.to_string(),
        })
    }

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
}

#[cfg(feature = "std")]
impl Health {
    /// How long minting can go on if the store stops answering now. `None` without a store.
    pub fn grant_left(&self) -> Option<Duration> {
        self.store.grant_left
    }

    /// Why the grant is not being extended: the last renewal failed or gained nothing, or the
    /// present one is stuck. `None` again once one succeeds.
    pub fn store_error(&self) -> Option<&crate::store::StoreError> {
        self.store.error.as_ref()
    }

    /// How many times the generator has lost its node and had to claim again: after an outage or a
    /// pause that outlasted its term, or because the store lost data.
    pub fn lost_nodes(&self) -> u64 {
        self.store.lost_nodes
    }
}
