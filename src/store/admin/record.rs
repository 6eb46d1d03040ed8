//! A node, as a listing shows it.

use std::string::String;

use crate::layout::{Layout, Node, Tick, UnixMs};

/// What a store knows of one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeRecord {
    pub(super) node: Node,
    pub(super) mark: UnixMs,
    pub(super) holder: Option<String>,
    pub(super) expiry: Option<UnixMs>,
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
        Self { node, mark, holder, expiry }
    }

    /// The node.
    pub fn node(&self) -> u64 {
        self.node.0
    }

    /// The process that holds the node, as `pid@host`, or `None` if it can be claimed.
    pub fn holder(&self) -> Option<&str> {
        self.holder.as_deref()
    }

    /// The latest time that an ID of this node can carry, in milliseconds since 1970.
    pub fn mark_unix_ms(&self) -> u64 {
        self.mark.0
    }

    /// When the holder loses the node unless it renews, by the store's clock, in milliseconds
    /// since 1970. `None` for a node with no holder, and in a [`DirStore`](crate::store::DirStore), where none expires.
    pub fn expiry_unix_ms(&self) -> Option<u64> {
        self.expiry.map(|expiry| expiry.0)
    }
}
