//! What every store does for a lease.
//!
//! A node has a *mark*: the highest tick ever granted on it. A claim takes the mark as its floor
//! and raises it, durably, before answering. So two holders' ranges never overlap, whatever their
//! clocks say and however late they learn of each other.
//!
//! The items are `pub` only so that the sealed trait can name them; no path exports them.

use std::{boxed::Box, fmt, format, ops::Range, string::String, time::Duration, vec::Vec};

pub(crate) use super::namespace::Namespace;
use super::{NodeRecord, StoreError, StoreErrorKind};
use crate::layout::{Layout, Node, Tick, UnixMs, millis};

/// No generator has a longer term.
pub(crate) const LONGEST_TERM: Duration = Duration::from_secs(24 * 60 * 60);

/// An expiry that is further ahead than this was written under a wrong clock, and counts as passed.
pub(crate) const IMPOSSIBLE_EXPIRY: Duration = Duration::from_secs(LONGEST_TERM.as_secs() + 60);

/// Whether a lease with this expiry still keeps its node from others.
pub(crate) fn is_running(expiry: UnixMs, now: UnixMs) -> bool {
    (1..=millis(IMPOSSIBLE_EXPIRY)).contains(&expiry.since(now))
}

/// For a store on a server. It is long enough to ride out an outage of 20 s.
pub(crate) const DEFAULT_TERM: Duration = Duration::from_secs(30);

/// A holder renews at least this often, whatever its term. So it soon learns of a loss, and an
/// operator can tell it from a dead one.
pub(crate) const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// How long one call to a server may take, connecting included. A 30 s grant that has lasted
/// through 20 s of an outage has 5 s left: enough for a call that was sent too early, and the next.
pub(crate) const CALL_LIMIT: Duration = Duration::from_secs(3);

/// A longer gap between two calls means that the process was frozen. A firewall may have dropped
/// the connection meanwhile without telling either side, so it is not worth a try.
pub(crate) fn longest_gap(term: Duration) -> Duration {
    (term / 2).min(2 * LONGEST_PAUSE)
}

/// The hidden half of [`Store`](super::Store).
pub trait Backend: AsBackend + fmt::Debug + Send + Sync + 'static {
    fn default_term(&self, _: Sealed) -> Duration;

    /// Connects, and changes nothing. It runs on the renewal thread, where the session then lives
    /// and is dropped.
    fn open(&self, scope: &Scope) -> Result<Box<dyn Session>, StoreError>;

    /// The names of the namespaces, in any order.
    fn read_names(&self, _: Sealed) -> Result<Vec<String>, StoreError>;

    /// `None` if there is no such namespace.
    fn read_namespace(&self, namespace: &Namespace) -> Result<Option<Contents>, StoreError>;

    /// `false`, with nothing changed, if a live holder stands in the way.
    fn change_namespace(&self, namespace: &Namespace, change: &Change) -> Result<bool, StoreError>;
}

/// Lets a provided method of [`Store`](super::Store) pass `self` on as a trait object.
pub trait AsBackend {
    fn as_backend(&self, _: Sealed) -> &dyn Backend;
}

impl<T: Backend> AsBackend for T {
    fn as_backend(&self, _: Sealed) -> &dyn Backend {
        self
    }
}

/// All that a store knows of a namespace.
#[derive(Clone, Debug)]
pub struct Contents {
    pub(crate) layout: Layout,
    /// The store's time, or the host's if the store has no clock.
    pub(crate) now: UnixMs,
    /// How far past `now` a grant can reach.
    pub(crate) reach_ms: u64,
    pub(crate) lift: Tick,
    /// In order.
    pub(crate) nodes: Vec<NodeRecord>,
}

/// A [`Repair`](super::Repair), as a store carries it out.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// Ends the ownership of `node`, if it still has this expiry.
    Free {
        node: Node,
        expiry: UnixMs,
    },
    /// Lowers the lift to `to`, and with it every higher mark, or only one node's. Those nodes are
    /// left with no owner. `latest` is when `to` starts, and `now` the store's time in the plan.
    Reset {
        only: Option<Node>,
        to: Tick,
        latest: UnixMs,
        now: UnixMs,
    },
    Drop,
}

/// No other crate can make one, and so none can call a method that takes it.
#[derive(Debug)]
pub struct Sealed;

/// One holder's connection to a store. Each call is atomic, ends in bounded time and is sent once.
/// After an error it may or may not have taken effect, and the next call must still work. A call
/// that is refused for its clock, layout or format changes nothing.
pub trait Session {
    /// Takes a node that is free or expired: the lowest whose mark is before `request.now`, or else
    /// the one with the lowest mark. `None` if all are held. It makes the namespace if need be.
    ///
    /// If an earlier claim with this token took a node and its answer was lost, that node is
    /// granted again.
    fn claim(
        &mut self,
        nodes: Range<Node>,
        request: GrantRequest,
    ) -> Result<Option<Grant>, StoreError>;

    /// Raises the mark and the expiry. `None` if `request.token` is not the node's owner.
    fn extend(&mut self, node: Node, request: GrantRequest) -> Result<Option<Grant>, StoreError>;

    /// If `token` is the owner: frees the node, and lowers its mark to `last`, but not below the
    /// claim's floor. It never raises the mark.
    fn release(&mut self, node: Node, token: Token, last: Tick) -> Result<(), StoreError>;
}

/// What stays the same for all calls of a session.
#[derive(Clone, Debug)]
pub struct Scope {
    pub(crate) namespace: Namespace,
    pub(crate) layout: Layout,
    pub(crate) term: Duration,
    /// Tells people who holds a node. It is one short line.
    pub(crate) holder: String,
}

/// Proves ownership of a node. It is random, and serves for one successful claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token(pub(crate) u64);

/// What a holder asks for, in a claim or an extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GrantRequest {
    pub(crate) token: Token,
    /// The ceiling wanted. A store with a clock caps it at [`Grant::limit`].
    pub(crate) until: Tick,
    /// The holder's clock. A shared store refuses one more than half a term from its own.
    pub(crate) now: UnixMs,
    /// In a claim: the ceiling of this holder's last grant, if the store has forgotten that grant.
    /// Unless the lift is that high already, the store lifts the namespace as after any loss.
    pub(crate) forgotten: Option<Tick>,
}

/// Permission to mint IDs on `node` in the ticks `floor < tick <= ceiling`, of which there may be none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grant {
    pub(crate) node: Node,
    /// The mark that the owner's claim found, as the store recorded it. `extend` repeats it, so
    /// that even a claim delivered twice cannot leave an owner with an outdated floor.
    pub(crate) floor: Tick,
    /// The mark now.
    pub(crate) ceiling: Tick,
    /// The highest tick that the store's clock lets it grant now. `None` if it has no such cap.
    pub(crate) limit: Option<Tick>,
}

impl Scope {
    /// Refuses a namespace that was recorded with another layout.
    pub(crate) fn check_layout(&self, stored: &str) -> Result<(), StoreError> {
        let stored = self.namespace.stored_layout(stored)?;
        if stored == self.layout {
            return Ok(());
        }
        let message = format!(
            "the namespace {:?} has the layout {stored}, not {}; use that layout, or another namespace",
            self.namespace.as_str(),
            self.layout
        );
        Err(StoreError::new(StoreErrorKind::LayoutMismatch, message))
    }
}
