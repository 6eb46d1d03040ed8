//! The store for a fleet on MySQL or MariaDB: a table of entries, behind the open trait.

mod address;
mod client;
mod errors;
mod sql;

use std::{boxed::Box, error::Error, fmt, format_args, string::String};

use address::Address;

use super::{StoreError, TlsMeaning, key_value::store_on_key_value, remote::PasswordSource};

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
pub struct MySqlStore(pub(super) Address);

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
        Address::parse(url).map(Self)
    }

    /// Sets what `ssl-mode=PREFERRED` and `REQUIRED` in the URL mean. By default both verify the
    /// server in full. With [`TlsMeaning::Libpq`] they verify nothing unless `ssl-ca` is given, as
    /// in the `mysql` command. `VERIFY_CA` always checks the host's name too.
    ///
    /// ```
    /// use snowmint::store::{MySqlStore, TlsMeaning};
    ///
    /// // Encrypted, but the server's certificate is not verified.
    /// let url = "mysql://ids@db.internal/shop?ssl-mode=REQUIRED";
    /// let store = MySqlStore::new(url)?.tls(TlsMeaning::Libpq);
    /// # Ok::<(), snowmint::store::StoreError>(())
    /// ```
    #[must_use]
    pub fn tls(mut self, meaning: TlsMeaning) -> Self {
        self.0.tls.meaning = meaning;
        self
    }

    /// Gets the password from `callback` for each new connection, for credentials that rotate. It
    /// replaces a password from the URL. A line break at its end is dropped.
    ///
    /// The callback runs on a background thread and may block, within the 3 s that a call to the
    /// store has. The text of its error is shown, so it must not contain the password.
    ///
    /// ```
    /// use snowmint::store::MySqlStore;
    ///
    /// let store = MySqlStore::new("mysql://ids@db.internal/shop")?
    ///     .password_from(|| std::fs::read_to_string("/run/secrets/store-password"));
    /// # Ok::<(), snowmint::store::StoreError>(())
    /// ```
    #[must_use]
    pub fn password_from<E: Into<Box<dyn Error + Send + Sync>>>(
        mut self,
        callback: impl Fn() -> Result<String, E> + Send + Sync + 'static,
    ) -> Self {
        self.0.password_source = Some(PasswordSource::new(callback));
        self
    }
}

store_on_key_value!(MySqlStore);

impl fmt::Debug for MySqlStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MySqlStore").field(&format_args!("{}", self.0)).finish()
    }
}
