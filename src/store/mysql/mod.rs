//! The store for a fleet on MySQL or MariaDB: a table of entries, behind the open trait.

mod address;
mod client;
mod errors;
mod login;
mod sql;
mod wire;

use std::sync::Arc;

use address::Address;

use super::{
    Store, StoreError,
    key_value::Entries,
    remote::{login_methods, store_type},
};

/// Leases nodes to the processes of many hosts, from two tables in MySQL or MariaDB.
///
/// The tables are made on first use, and each generator keeps one connection. No ID repeats in a
/// fail-over, even one that loses commits, provided that only one server takes writes at a time.
/// The default term is 30 seconds.
///
/// It works inside and outside an async runtime. `docs/mysql.md` has the forms of the URL, the DDL,
/// the least rights, and the losses that are not covered.
///
/// ```no_run
/// use snowmint::{Generator, Layout, store::MySqlStore};
///
/// let store = MySqlStore::new("mysql://ids:secret@db.internal/shop?ssl-mode=VERIFY_IDENTITY")?;
/// let ids = Generator::builder(Layout::CLASSIC).nodes(..).store(store).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct MySqlStore(pub(crate) Entries<Address>);

impl MySqlStore {
    /// A store at `mysql://user:password@host:port/database`, or the same with `mariadb://`. It does
    /// not connect yet.
    ///
    /// The connection uses TLS if the server offers it. A URL that asks for TLS also has the server
    /// verified, against the system's authorities and `ssl-ca=FILE`; [`tls`](Self::tls) can relax that.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, names no database, or has a parameter that is not known.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        Address::parse(url).map(Entries::new).map(Self)
    }
}

impl Store for MySqlStore {}

store_type!(MySqlStore);
login_methods!(
    MySqlStore,
    "mysql://ids@db.internal/shop?ssl-mode=REQUIRED",
    |store| Arc::make_mut(&mut store.0.0)
);
