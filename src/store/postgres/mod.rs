//! The store for a fleet: a row per node in PostgreSQL.

mod address;
mod admin;
mod backend;
mod client;
mod connection;
mod errors;
mod hosts;
mod identity;
mod login;
mod parameters;
mod sql;

use std::{boxed::Box, error::Error, fmt, format_args, string::String};

use address::Address;

use super::{StoreError, TlsMeaning, remote::PasswordSource};

/// Leases nodes to the processes of many hosts, from two tables in PostgreSQL.
///
/// The tables are made on first use. Each generator keeps one connection, which may go through
/// PgBouncer in transaction mode. Commits are synchronous whatever the server's default. After a
/// fail-over that may have lost some, new claims start above every grant that can still be in use.
/// The default term is 30 seconds.
///
/// It works inside and outside an async runtime. `docs/postgres.md` has the DDL for those who
/// run migrations.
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
        Ok(Self { address: Address::parse(url)? })
    }

    /// Sets what `sslmode=prefer`, `require` and `verify-ca` in the URL mean. By default they
    /// all verify the server in full.
    ///
    /// ```
    /// use snowmint::store::{PostgresStore, TlsMeaning};
    ///
    /// // Encrypted, but the server's certificate is not verified.
    /// let store = PostgresStore::new("postgres://db/shop?sslmode=require")?.tls(TlsMeaning::Libpq);
    /// # Ok::<(), snowmint::store::StoreError>(())
    /// ```
    #[must_use]
    pub fn tls(mut self, meaning: TlsMeaning) -> Self {
        self.address.tls.meaning = meaning;
        self
    }

    /// Gets the password from `callback` for each new connection, for credentials that rotate. It
    /// replaces a password from the URL or `PGPASSWORD`. A line break at its end is dropped.
    ///
    /// The callback runs on a background thread and may block, but its time counts towards the 3 s
    /// that a call to the store has. If it fails or panics, that call fails, and the next one tries
    /// again. The text of its error is shown, so it must not contain the password.
    ///
    /// ```
    /// use snowmint::store::PostgresStore;
    ///
    /// let store = PostgresStore::new("postgres://ids@db.internal/shop")?
    ///     .password_from(|| std::fs::read_to_string("/run/secrets/store-password"));
    /// # Ok::<(), snowmint::store::StoreError>(())
    /// ```
    #[must_use]
    pub fn password_from<E: Into<Box<dyn Error + Send + Sync>>>(
        mut self,
        callback: impl Fn() -> Result<String, E> + Send + Sync + 'static,
    ) -> Self {
        self.address.password = Some(PasswordSource::new(callback));
        self
    }
}

impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PostgresStore").field(&format_args!("{}", self.address)).finish()
    }
}
