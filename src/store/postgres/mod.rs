//! The store for a fleet: a row per node in PostgreSQL.

mod address;
mod admin;
mod backend;
mod client;
mod connection;
mod errors;
mod identity;
mod sql;

use std::{fmt, format_args};

use address::Address;

use super::StoreError;

/// Leases nodes to the processes of many hosts, from two tables in PostgreSQL.
///
/// The tables are made on first use. Each generator keeps one connection, which may go through
/// PgBouncer in transaction mode. Commits are synchronous whatever the server's default; a
/// fail-over is safe only to a synchronous standby. The default term is 30 seconds.
///
/// It works inside and outside an async runtime. `docs/shared-stores.md` has the forms of the URL,
/// and the DDL for those who run migrations.
///
/// ```no_run
/// use snowmint::{Generator, Layout, store::PostgresStore};
///
/// let store = PostgresStore::new("postgres://ids:secret@db.internal/shop?sslmode=verify-full")?;
/// let ids = Generator::builder(Layout::CLASSIC).nodes(..).store(store).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct PostgresStore {
    address: Address,
}

impl PostgresStore {
    /// A store at `postgres://user:password@host:port/database`. It does not connect yet.
    ///
    /// The connection is plain text unless the URL asks for TLS, as by `sslmode=verify-full`. TLS
    /// always verifies the server, against the system's authorities or `sslrootcert=FILE`.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, or has a parameter that is not known.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        Ok(Self { address: Address::parse(url)? })
    }
}

impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PostgresStore").field(&format_args!("{}", self.address)).finish()
    }
}
