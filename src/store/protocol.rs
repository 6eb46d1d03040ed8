//! What every store does for a lease.
//!
//! A node has a *mark*: the highest tick ever granted on it. A claim takes the mark as its floor
//! and raises it, durably, before answering. So two holders' ranges never overlap, whatever their
//! clocks say and however late they learn of each other.
//!
//! The items are `pub` only so that the sealed trait can name them; no path exports them.

use std::{boxed::Box, fmt, format, ops::Range, string::String, time::Duration};

use super::{StoreError, StoreErrorKind};
use crate::layout::{Layout, Node, Tick, UnixMs};

/// No generator has a longer term.
pub(crate) const LONGEST_TERM: Duration = Duration::from_secs(24 * 60 * 60);

/// The hidden half of [`Store`](super::Store).
pub trait Backend: fmt::Debug + Send + Sync + 'static {
    fn default_term(&self, _: Sealed) -> Duration;

    /// Connects, and makes the namespace or checks its format and layout. It runs on the renewal
    /// thread, where the session then lives and is dropped.
    fn open(&self, scope: &Scope) -> Result<Box<dyn Session>, StoreError>;
}

/// No other crate can make one, and so none can call a method that takes it.
#[derive(Debug)]
pub struct Sealed;

/// One holder's connection to a store. Each call is atomic, ends in bounded time and is sent once.
/// After an error it may or may not have taken effect, and the next call must still work.
pub trait Session {
    /// Takes a node that is free or expired: the lowest whose mark is before `request.now`, or else
    /// the one with the lowest mark. `None` if all are held.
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

/// Proves ownership of a node. Each claim attempt has a new, random one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token(pub(crate) u64);

/// What a holder asks for, in a claim or an extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GrantRequest {
    pub(crate) token: Token,
    /// The ceiling wanted. A shared store caps it at its own time plus the term.
    pub(crate) until: Tick,
    /// The holder's clock. A shared store refuses one more than half a term from its own.
    pub(crate) now: UnixMs,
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
}

/// Names a set of nodes within a store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Namespace(String);

impl Namespace {
    const MAX_LEN: usize = 64;

    /// Space around the name is dropped: it would silently make a second pool of the same nodes.
    /// Quotes stay, unlike in other input, because stores may already hold names that have them.
    pub(crate) fn new(name: &str) -> Result<Self, StoreError> {
        let name = name.trim_start_matches('\u{feff}').trim();
        let refuse = |message| Err(StoreError::new(StoreErrorKind::Config, message));
        if !(1..=Self::MAX_LEN).contains(&name.len()) {
            return refuse(format!(
                "the namespace has {} bytes; give it 1 to {}",
                name.len(),
                Self::MAX_LEN
            ));
        }
        if name.contains(char::is_control) {
            return refuse(format!("the namespace {name:?} has a control character; remove it"));
        }
        Ok(Self(name.into()))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// Refuses a record of any format but `known`.
    pub(crate) fn check_format(&self, found: u64, known: u64) -> Result<(), StoreError> {
        if found == known {
            return Ok(());
        }
        let message = format!(
            "the namespace {:?} is in format {found}, and this release knows format {known}; upgrade snowmint",
            self.0
        );
        Err(StoreError::new(StoreErrorKind::NewerFormat, message))
    }

    /// Reads the layout that a store recorded.
    pub(crate) fn stored_layout(&self, text: &str) -> Result<Layout, StoreError> {
        text.parse().map_err(|error| {
            let message =
                format!("the record of the namespace {:?} holds a {error}; restore it", self.0);
            StoreError::new(StoreErrorKind::Damaged, message)
        })
    }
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
            self.namespace.0, self.layout
        );
        Err(StoreError::new(StoreErrorKind::LayoutMismatch, message))
    }
}
