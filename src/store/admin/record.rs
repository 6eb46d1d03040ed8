//! A node, as a listing shows it.

use crate::layout::{Layout, Node, Tick, UnixMs};

/// What a store knows of one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeRecord {
    pub(super) node: Node,
    pub(super) mark: UnixMs,
    pub(super) holder: Option<String>,
    pub(super) expiry: Option<UnixMs>,
    pub(super) reservation: Option<String>,
}

impl NodeRecord {
    pub(crate) fn new(
        layout: &Layout,
        node: Node,
        mark: Tick,
        holder: Option<String>,
        expiry: Option<UnixMs>,
    ) -> Self {
        let mark = layout.geometry.start_of(mark.min(layout.geometry.last_tick()));
        Self { node, mark, holder, expiry, reservation: None }
    }

    /// `mark` is the true one.
    pub(crate) fn reserved(layout: &Layout, node: Node, mark: Tick, reason: String) -> Self {
        Self { reservation: Some(reason), ..Self::new(layout, node, mark, None, None) }
    }

    /// The node.
    pub fn node(&self) -> u64 {
        self.node.0
    }

    /// Who holds the node, or `None` if it is free or reserved. A process is `pid@host`, and a
    /// client of the service has the name that it gave.
    pub fn holder(&self) -> Option<&str> {
        self.holder.as_deref()
    }

    /// What the node is reserved for, if it is.
    pub fn reservation(&self) -> Option<&str> {
        self.reservation.as_deref()
    }

    /// The latest time that a generator's ID of this node can carry, in milliseconds since 1970.
    pub fn mark_unix_ms(&self) -> u64 {
        self.mark.0
    }

    /// When the holder loses the node unless it renews, by the store's clock, in milliseconds
    /// since 1970. `None` for a node with no holder, and for a process in a
    /// [`DirStore`](crate::store::DirStore), which holds its node for as long as it lives.
    pub fn expiry_unix_ms(&self) -> Option<u64> {
        self.expiry.map(|expiry| expiry.0)
    }
}
