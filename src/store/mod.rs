//! Stores hand out nodes, and remember how far each has been used.
//!
//! Generators that share a store and a namespace never share an ID, whatever crashes, pauses,
//! clocks or fail-overs do. `docs/stores.md` lists the few faults that are not covered. Minting
//! never calls the store: a background thread renews the grant well before it ends.
//!
//! | Store | Feature | Shared by | Default term |
//! |---|---|---|---|
//! | [`DirStore`] | | the processes of one host | 5 s |
//! | `PostgresStore` | `postgres` | a fleet | 30 s |
//! | `RedisStore` | `redis` | a fleet, on Redis or Valkey | 30 s |
//! | `MySqlStore` | `mysql` | a fleet, on MySQL or MariaDB | 30 s |
//! | `KubernetesStore` | `kubernetes` | the pods of one cluster | 30 s |
//! | [`KeyValueStore`] | | whatever shares a store of your own | 30 s |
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
pub(crate) mod history;
pub mod key_value;
#[cfg(feature = "kubernetes")]
mod kubernetes;
#[cfg(feature = "mysql")]
mod mysql;
mod namespace;
mod open;
mod own_thread;
#[cfg(feature = "postgres")]
mod postgres;
pub(crate) mod protocol;
mod record;
#[cfg(feature = "redis")]
mod redis;
#[cfg(any(feature = "kubernetes", feature = "mysql", feature = "postgres", feature = "redis"))]
#[cfg_attr(
    not(any(feature = "postgres", feature = "redis")),
    allow(
        dead_code,
        unused_imports,
        reason = "the other stores use only addresses, TLS and runtimes"
    )
)]
mod remote;
mod repair;
mod shared;
mod skew;
mod tls_meaning;

use std::{string::String, vec::Vec};

pub use dir::DirStore;
pub use error::{StoreError, StoreErrorKind};
pub use key_value::{KeyValue, KeyValueStore};
#[cfg(feature = "kubernetes")]
pub use kubernetes::KubernetesStore;
#[cfg(feature = "mysql")]
pub use mysql::MySqlStore;
pub use open::open;
pub(crate) use open::{is_directory, open_with};
#[cfg(feature = "postgres")]
pub use postgres::PostgresStore;
use protocol::{Backend, Namespace, Sealed};
pub use record::NodeRecord;
pub use repair::{Repair, RepairPlan};
pub use tls_meaning::TlsMeaning;

#[cfg(feature = "redis")]
pub use self::redis::RedisStore;

/// A place that nodes are leased from. Only this crate can implement it: for a store of your own,
/// implement [`KeyValue`].
///
/// Its methods block until the store answers, or for three seconds a call to a server.
pub trait Store: Backend {
    /// Every node of the namespace that has been claimed, in order; none if the namespace does
    /// not exist. It changes nothing.
    ///
    /// # Errors
    ///
    /// If the store cannot be reached or read.
    fn list(&self, namespace: &str) -> Result<Vec<NodeRecord>, StoreError> {
        let contents = self.read_namespace(&Namespace::new(namespace)?)?;
        Ok(contents.map_or(Vec::new(), |contents| contents.nodes))
    }

    /// The names of the store's namespaces, in order. It changes nothing.
    ///
    /// # Errors
    ///
    /// If the store cannot be reached or read.
    fn namespaces(&self) -> Result<Vec<String>, StoreError> {
        let mut names = self.read_names(Sealed)?;
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// Checks a repair and describes it. Nothing is changed until the plan is
    /// [applied](RepairPlan::apply).
    ///
    /// # Errors
    ///
    /// [`InUse`](StoreErrorKind::InUse) if a node that it would change has a live holder. Also if
    /// there is no such namespace, or the store cannot be reached or read.
    fn plan_repair(&self, namespace: &str, repair: Repair) -> Result<RepairPlan<'_>, StoreError> {
        RepairPlan::new(self.as_backend(Sealed), Namespace::new(namespace)?, repair)
    }
}
