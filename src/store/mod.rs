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

pub(crate) mod admin;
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

use std::{ops::Range, sync::Arc, time::Duration};

use admin::{Fix, Move, Pool, Reservation};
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
pub(crate) use protocol::StoreResult;
use protocol::{Backend, HasBackend, Namespace, Sealed};
pub use protocol::{StoreError, StoreErrorKind};
pub use remote::TlsMeaning;

#[cfg(feature = "redis")]
pub use self::redis::RedisStore;
use crate::{
    clock::{Clock, SystemClock},
    layout::{Layout, UnixMs},
};

/// A place that nodes are leased from. Only this crate can implement it: for a store of your own,
/// implement [`KeyValue`].
///
/// Its methods block until the store answers, or for three seconds a call to a server.
pub trait Store: HasBackend {
    /// Every node of the namespace that has been claimed or reserved, in order; none if the namespace does
    /// not exist. It changes nothing.
    ///
    /// # Errors
    ///
    /// If the store cannot be reached or read.
    fn list(&self, namespace: &str) -> Result<Vec<NodeRecord>, StoreError> {
        let contents = self.backend(Sealed).read_namespace(&Namespace::new(namespace)?)?;
        Ok(contents.map_or(Vec::new(), |contents| contents.nodes))
    }

    /// The layout that the namespace was made with, or `None` if it does not exist. It changes nothing.
    ///
    /// # Errors
    ///
    /// If the store cannot be reached or read.
    fn layout_of(&self, namespace: &str) -> Result<Option<Layout>, StoreError> {
        let contents = self.backend(Sealed).read_namespace(&Namespace::new(namespace)?)?;
        Ok(contents.map(|contents| contents.layout))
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

    /// Not part of the API. The schema of the store's tables, which the command shows. It is an error
    /// if the tables are only in a schema that the URL does not lead to.
    #[doc(hidden)]
    fn __schema(&self) -> Result<Option<String>, StoreError> {
        Ok(None)
    }

    /// Checks a repair and describes it. Nothing is changed until the plan is
    /// [applied](RepairPlan::apply).
    ///
    /// # Errors
    ///
    /// [`InUse`](StoreErrorKind::InUse) if a node that it would change has a live holder. Also if
    /// there is no such namespace, or the store cannot be reached or read.
    fn plan_repair(&self, namespace: &str, repair: Repair) -> Result<RepairPlan<'_>, StoreError> {
        Fix::plan(self.backend(Sealed), Namespace::new(namespace)?, repair)
    }

    /// Plans to set nodes aside for another writer, so that no generator is granted them. If the
    /// namespace does not exist, it is made with `layout`.
    ///
    /// ```
    /// use snowmint::{Generator, Layout, store::{DirStore, Store}};
    ///
    /// # let directory = tempfile::tempdir()?;
    /// let store = DirStore::new(directory.path());
    /// store.plan_reserve("default", Layout::CLASSIC, 0..4, "the old billing service")?.apply()?;
    ///
    /// let ids = Generator::builder(Layout::CLASSIC).nodes(..).store(store).build()?;
    /// assert_eq!(ids.health().node(), 4);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`InUse`](StoreErrorKind::InUse) if a node has a live holder, or is reserved for another reason.
    /// Also if the namespace has another layout, the range has over 65,536 nodes, the reason is not one
    /// line of up to 200 bytes, or the store cannot be reached or read.
    fn plan_reserve(
        &self,
        namespace: &str,
        layout: Layout,
        nodes: Range<u64>,
        reason: &str,
    ) -> Result<RepairPlan<'_>, StoreError> {
        let pool = Pool::read(self, namespace, Some((layout, Duration::MAX)))?;
        Reservation::plan(pool, nodes, Some(reason))
    }

    /// Plans to give reserved nodes back to the generators. Their IDs there start a term from now,
    /// or above the node's mark if that is later.
    ///
    /// # Errors
    ///
    /// If there is no such namespace or range, or the store cannot be reached or read.
    fn plan_unreserve(
        &self,
        namespace: &str,
        nodes: Range<u64>,
    ) -> Result<RepairPlan<'_>, StoreError> {
        Reservation::plan(Pool::read(self, namespace, None)?, nodes, None)
    }

    /// Plans to hand nodes over to another store while generators run. No node can ever be claimed in
    /// both. Held nodes stay, and [`apply`](RepairPlan::apply) then returns an error that names them.
    /// A move that was cut short is finished by the next.
    ///
    /// ```
    /// use snowmint::{Generator, Layout, store::{DirStore, Store}};
    ///
    /// # let directory = tempfile::tempdir()?;
    /// # let layout: Layout = "time=41,node=2,sequence=12,epoch=2026-01-01".parse()?;
    /// let [old, new] = ["old", "new"].map(|name| DirStore::new(directory.path().join(name)));
    /// let before = Generator::builder(layout).nodes(..).store(old.clone()).build()?;
    ///
    /// old.plan_move("default", &new, 2..4)?.apply()?;
    /// let after = Generator::builder(layout).nodes(..).store(new.clone()).build()?;
    /// assert_eq!([before.health().node(), after.health().node()], [0, 2]);
    ///
    /// before.close()?;
    /// old.plan_move("default", &new, 0..4)?.apply()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`InUse`](StoreErrorKind::InUse) if the new store has a holder on a node that has not moved.
    /// Also if it has the namespace with another layout, if the layout has over 65,536 nodes, if nodes
    /// have gone to a third store, or if a store cannot be reached or read.
    fn plan_move<'a>(
        &'a self,
        namespace: &str,
        to: &'a dyn Store,
        nodes: Range<u64>,
    ) -> Result<RepairPlan<'a>, StoreError> {
        let old = Pool::read(self, namespace, None)?;
        let new = Pool::read(to, namespace, Some(old.likeness()))?;
        Move::plan(old, new, nodes)
    }
}

pub(crate) fn random() -> StoreResult<u64> {
    let failed = |error| StoreError::unavailable(format!("cannot draw a random number: {error}"));
    getrandom::u64().map_err(failed)
}

/// This host's clock, for a call that has no generator's and no server's.
pub(crate) fn host_time() -> UnixMs {
    UnixMs(SystemClock::new().unix_ms())
}

impl<S: Store + ?Sized> Store for Box<S> {
    fn __schema(&self) -> Result<Option<String>, StoreError> {
        S::__schema(self)
    }
}

impl<S: Store + ?Sized> HasBackend for Box<S> {
    fn backend(&self, _: Sealed) -> &dyn Backend {
        S::backend(self, Sealed)
    }

    fn place(&self, _: Sealed) -> String {
        S::place(self, Sealed)
    }
}

impl<S: Store + ?Sized> Store for Arc<S> {
    fn __schema(&self) -> Result<Option<String>, StoreError> {
        S::__schema(self)
    }
}

impl<S: Store + ?Sized> HasBackend for Arc<S> {
    fn backend(&self, _: Sealed) -> &dyn Backend {
        S::backend(self, Sealed)
    }

    fn place(&self, _: Sealed) -> String {
        S::place(self, Sealed)
    }
}
