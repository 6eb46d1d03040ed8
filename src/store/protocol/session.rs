//! What a holder asks of a store, and what it gets.

use std::{ops::Range, time::Duration};

use super::{Namespace, StoreError, StoreErrorKind, StoreResult};
use crate::layout::{Layout, Node, Tick, UnixMs};

/// One holder's connection to a store. Each call is atomic, and ends in bounded time. It may
/// arrive twice. After an error it may or may not have taken effect, and the next call must still work. A call
/// that is refused for its clock, layout or format changes nothing.
pub trait Session {
    /// Takes a node that is free or expired: the lowest whose mark is before `request.now`, or else
    /// the one with the lowest mark. `None` if all are held or reserved. It makes the namespace if need be.
    ///
    /// If an earlier claim with this token took a node and its answer was lost, that node is
    /// granted again.
    fn claim(&mut self, nodes: Range<Node>, request: GrantRequest) -> StoreResult<Option<Grant>>;

    /// Raises the mark and the expiry, and makes `request.token` the node's token. The node must
    /// have the token `owner`, or already `request.token`, as after an answer that was lost.
    fn extend(&mut self, node: Node, owner: Token, request: GrantRequest)
    -> StoreResult<Extension>;

    /// If `token` is the owner: frees the node, and lowers its mark to `last`, but not below the
    /// claim's floor. It never raises the mark.
    fn release(&mut self, node: Node, token: Token, last: Tick) -> StoreResult<()>;

    /// Lifts the namespace, unless its lift covers this loss already. It makes the namespace if
    /// need be. `now` is the holder's clock, which is checked as for a grant.
    fn report_loss(&mut self, loss: Loss, now: UnixMs) -> StoreResult<()>;

    /// Replaces [`Scope::holder`] for the calls that follow.
    fn set_holder(&mut self, _name: &str) {}

    /// The runs of nodes that were reserved at the last grant, in order, if a restart of the store
    /// would forget them.
    fn fragile_reservations(&self) -> &[Range<Node>] {
        &[]
    }
}

/// What stays the same for all calls of a session.
#[derive(Clone, Debug)]
pub struct Scope {
    pub(crate) namespace: Namespace,
    pub(crate) layout: Layout,
    pub(crate) term: Duration,
    /// Tells people who holds a node. It is one short line.
    pub(crate) holder: String,
    /// Whether the calls are made for clients of the service. Any session may then make a holder's
    /// next call, so a store can keep nothing of a holder in its session.
    pub(crate) is_for_clients: bool,
}

/// Proves ownership of a node. Each extension replaces it, so of two copies of a process only one
/// can go on. The high bits stay from the claim, and show a holder which tokens were once its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token(pub(crate) u64);

impl Token {
    const LINEAGE: u64 = u64::MAX << 40;

    /// The token that follows this one.
    pub(crate) fn next(self, random: Self) -> Self {
        Self(self.0 & Self::LINEAGE | random.0 & !Self::LINEAGE)
    }

    pub(crate) fn has_lineage_of(self, other: Self) -> bool {
        (self.0 ^ other.0) & Self::LINEAGE == 0
    }
}

/// A grant, or what stood in its way.
pub(crate) type Extension = Result<Grant, Found>;

/// The record of a node that could not be extended. The default stands for no record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Found {
    pub(crate) owner: Option<Token>,
    pub(crate) floor: Tick,
    pub(crate) mark: Tick,
}

impl Found {
    /// Whether nobody has been, or will be, granted a tick up to `ceiling` under this record.
    pub(crate) fn is_above(&self, ceiling: Tick) -> bool {
        if self.owner.is_some() { self.floor >= ceiling } else { self.mark >= ceiling }
    }
}

/// What a holder asks for, in a claim or an extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GrantRequest {
    /// The node's token after the call.
    pub(crate) token: Token,
    /// The ceiling wanted. A store with a clock caps it at [`Grant::limit`].
    pub(crate) until: Tick,
    /// The holder's clock. A shared store refuses one more than half a term from its own.
    pub(crate) now: UnixMs,
    /// How long the store keeps the node for this holder. It is at most the scope's term.
    pub(crate) term_ms: u64,
}

/// What a holder knows of a grant that the store has forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loss {
    pub(crate) ceiling: Tick,
    /// As that grant told it. Other holders' forgotten grants may be this long.
    pub(crate) greatest_term_ms: u64,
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
    /// The greatest term of any holder in the namespace.
    pub(crate) greatest_term_ms: u64,
}

impl Scope {
    /// A second, or two ticks if that is longer.
    pub(crate) fn shortest_term(layout: &Layout) -> Duration {
        Duration::from_millis((2 * layout.tick_ms()).max(1000))
    }

    /// Refuses a namespace that was recorded with another layout.
    pub(crate) fn check_layout(&self, stored: &str) -> StoreResult<()> {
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
