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

mod admin;
mod dir;
pub mod key_value;
#[cfg(feature = "kubernetes-any-version")]
mod kubernetes;
#[cfg(feature = "mysql")]
mod mysql;
mod open;
#[cfg(feature = "postgres")]
mod postgres;
pub(crate) mod protocol;
#[cfg(feature = "redis")]
mod redis;
mod remote;

use std::{boxed::Box, string::String, sync::Arc, vec::Vec};

pub use admin::{NodeRecord, Repair, RepairPlan};
pub use dir::DirStore;
pub use key_value::{KeyValue, KeyValueStore};
#[cfg(feature = "kubernetes-any-version")]
pub use kubernetes::KubernetesStore;
#[cfg(feature = "mysql")]
pub use mysql::MySqlStore;
pub use open::open;
pub(crate) use open::{is_directory, open_with};
#[cfg(feature = "postgres")]
pub use postgres::PostgresStore;
use protocol::{Backend, HasBackend, Namespace, Sealed};
pub use protocol::{StoreError, StoreErrorKind};
pub use remote::TlsMeaning;

#[cfg(feature = "redis")]
pub use self::redis::RedisStore;

/// A place that nodes are leased from. Only this crate can implement it: for a store of your own,
/// implement [`KeyValue`].
///
/// Its methods block until the store answers, or for three seconds a call to a server.
pub trait Store: HasBackend {
    /// Every node of the namespace that has been claimed, in order; none if the namespace does
    /// not exist. It changes nothing.
    ///
    /// # Errors
    ///
    /// If the store cannot be reached or read.
    fn list(&self, namespace: &str) -> Result<Vec<NodeRecord>, StoreError> {
        let contents = self.backend(Sealed).read_namespace(&Namespace::new(namespace)?)?;
        Ok(contents.map_or(Vec::new(), |contents| contents.nodes))
    }

    /// The names of the store's namespaces, in order. It changes nothing.
    ///
    /// # Errors
    ///
    /// If the store cannot be reached or read.
    fn namespaces(&self) -> Result<Vec<String>, StoreError> {
        let mut names = self.backend(Sealed).read_names()?;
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
        RepairPlan::new(self.backend(Sealed), Namespace::new(namespace)?, repair)
    }
}

impl<S: Store + ?Sized> Store for Box<S> {}

impl<S: Store + ?Sized> HasBackend for Box<S> {
    fn backend(&self, _: Sealed) -> &dyn Backend {
        S::backend(self, Sealed)
    }
}

impl<S: Store + ?Sized> Store for Arc<S> {}

impl<S: Store + ?Sized> HasBackend for Arc<S> {
    fn backend(&self, _: Sealed) -> &dyn Backend {
        S::backend(self, Sealed)
    }
}
