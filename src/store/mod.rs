//! Stores hand out nodes, and remember how far each has been used.
//!
//! Generators that share a store and a namespace never share an ID, whatever crashes, pauses or
//! clocks do, as long as the store keeps what it acknowledged. No call to the store is on the
//! minting path: a background thread renews the grant well before it ends.
//!
//! | Store | Feature | Shared by | Default term |
//! |---|---|---|---|
//! | [`DirStore`] | | the processes of one host | 5 s |
//! | `PostgresStore` | `postgres` | a fleet | 30 s |
//! | `RedisStore` | `redis` | a fleet, with weaker guarantees | 30 s |
//!
//! ```
//! use snowmint::{Generator, Layout, store::{DirStore, Store}};
//!
//! # let temporary = tempfile::tempdir()?;
//! # let directory = temporary.path();
//! let store = DirStore::new(directory);
//! let ids = Generator::builder(Layout::CLASSIC).nodes(0..64).store(store.clone()).build()?;
//! assert_eq!(store.list("default")?[0].node(), ids.health().node());
//! ids.close()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(test)]
pub(crate) mod conformance;
mod dir;
mod error;
#[cfg(feature = "postgres")]
mod postgres;
pub(crate) mod protocol;
#[cfg(feature = "redis")]
mod redis;
#[cfg(any(feature = "postgres", feature = "redis"))]
mod remote;

use std::{string::String, vec::Vec};

pub use dir::DirStore;
pub use error::{StoreError, StoreErrorKind};
#[cfg(feature = "postgres")]
pub use postgres::PostgresStore;

#[cfg(feature = "redis")]
pub use self::redis::RedisStore;
use crate::layout::{Layout, Node, Tick, UnixMs};

/// A place that nodes are leased from. Only this crate can implement it.
pub trait Store: protocol::Backend {
    /// Every node of the namespace that has been claimed, in order; none if the namespace does
    /// not exist. It changes nothing, and blocks until the store answers or its deadline passes.
    ///
    /// # Errors
    ///
    /// If the store cannot be reached or read.
    fn list(&self, namespace: &str) -> Result<Vec<NodeRecord>, StoreError>;
}

/// What a store knows of one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeRecord {
    node: Node,
    mark: UnixMs,
    holder: Option<String>,
    expiry: Option<UnixMs>,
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
    /// since 1970. `None` for a node with no holder, and in a [`DirStore`], where none expires.
    pub fn expiry_unix_ms(&self) -> Option<u64> {
        self.expiry.map(|expiry| expiry.0)
    }
}
