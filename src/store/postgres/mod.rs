//! The store for a fleet: a row per node in PostgreSQL.

mod address;
mod admin;
mod client;
mod connection;
mod errors;
mod hosts;
mod identity;
mod login;
mod parameters;
mod sql;
mod tables;

use address::Address;

use super::{
    Store, StoreError,
    remote::{login_methods, store_type},
};

/// Leases nodes to the processes of many hosts, from two tables in PostgreSQL.
///
/// The tables are made on first use. Each generator keeps one connection, which may go through
/// PgBouncer in transaction mode. Commits are synchronous whatever the server's default. After a
/// fail-over that may have lost some, new claims start above every grant that can still be in use.
/// The default term is 30 seconds.
///
/// It works inside and outside an async runtime. For those who run migrations,
/// `snowmint sql --tables` prints the tables' SQL.
///
/// ```no_run
/// use snowmint::{Generator, Layout, store::PostgresStore};
///
/// let store = PostgresStore::new("postgres://ids:secret@db.internal/shop?sslmode=verify-full")?;
/// let ids = Generator::builder(Layout::CLASSIC).nodes(..).store(store).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct PostgresStore(Address);

impl PostgresStore {
    /// A store at `postgres://user:password@host:port/database`. It does not connect yet.
    ///
    /// A URL that asks for TLS, as by `sslmode=require`, verifies the server against the system's
    /// authorities or `sslrootcert=FILE`; [`tls`](Self::tls) can relax that. A URL with no `sslmode`
    /// follows `PGSSLMODE`, and otherwise uses TLS, unverified, if the server offers it.
    ///
    /// `PGSSLMODE`, `PGSSLROOTCERT` and `PGPASSWORD` are read now, and none of libpq's other
    /// variables is. `docs/postgres.md` has the forms of the URL.
    ///
    /// # Errors
    ///
    /// If the URL is malformed or has a parameter that is not supported, or `PGSSLMODE` is not a
    /// mode.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        Address::parse(url).map(Self)
    }
}

impl Store for PostgresStore {
    fn __schema(&self) -> Result<Option<String>, StoreError> {
        tables::checked_schema(&self.0)
    }
}

store_type!(PostgresStore);
login_methods!(PostgresStore, "postgres://ids@db.internal/shop?sslmode=require", |store| store.0);
