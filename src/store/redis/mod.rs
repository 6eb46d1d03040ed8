//! The store for a fleet that has no PostgreSQL: a hash per namespace in Redis.

mod address;
mod backend;
mod client;
mod cluster;
mod connection;
mod errors;
mod panel;
mod sentinel;
mod wire;

use std::{boxed::Box, error::Error, fmt, format_args, string::String};

use address::Address;

use super::{StoreError, TlsMeaning, remote::PasswordSource};

/// Leases nodes to the processes of many hosts, from one key per namespace in Redis.
///
/// Redis can lose writes that it acknowledged. When the key is missing, or the server has restarted
/// or been promoted, the store voids every holder and moves every node 30 seconds ahead, above
/// anything that it can have granted. A first start looks the same, so its timestamps lead by up to
/// 30 seconds. The term is at most 30 seconds, which is the default.
///
/// That does not cover a loss together with a step back of the server's clock. Nor does it cover
/// two primaries at once, unless the URL leads to Sentinel or to a cluster, which the store then
/// asks. Prefer `PostgresStore` if you can. It works inside and outside an async runtime.
/// `docs/redis.md` has the details.
///
/// ```no_run
/// use snowmint::{Generator, Layout, store::RedisStore};
///
/// let store = RedisStore::new("rediss://:secret@cache.internal:6379/0")?;
/// let ids = Generator::builder(Layout::CLASSIC).nodes(..).store(store).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct RedisStore {
    address: Address,
}

impl RedisStore {
    /// A store at `redis://user:password@host:port/database`. It does not connect yet.
    ///
    /// The host may be any node of a Redis Cluster, or several with commas between them. For
    /// Sentinel, write `redis+sentinel://user:password@host:port,host:port/service/database`.
    ///
    /// `rediss://` asks for TLS, and verifies the server against the system's authorities or
    /// `sslrootcert=FILE`; [`tls`](Self::tls) can relax that. `docs/redis.md` has the forms of
    /// the URL.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, or has a parameter that is not known.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        Ok(Self { address: Address::parse(url)? })
    }

    /// Sets what `rediss://`, `sslmode=require` and `verify-ca` in the URL mean. By default they
    /// all verify the server in full.
    ///
    /// ```
    /// use snowmint::store::{RedisStore, TlsMeaning};
    ///
    /// // Encrypted, but the server's certificate is not verified.
    /// let store = RedisStore::new("rediss://cache.internal")?.tls(TlsMeaning::Libpq);
    /// # Ok::<(), snowmint::store::StoreError>(())
    /// ```
    #[must_use]
    pub fn tls(mut self, meaning: TlsMeaning) -> Self {
        self.address.dialer.tls.meaning = meaning;
        self
    }

    /// Gets the password from `callback` for each new connection, for credentials that rotate. It
    /// replaces a password from the URL. A line break at its end is dropped.
    ///
    /// The callback runs on a background thread and may block, but its time counts towards the 3 s
    /// that a call to the store has. If it fails or panics, that call fails, and the next one tries
    /// again. The text of its error is shown, so it must not contain the password.
    ///
    /// ```
    /// use snowmint::store::RedisStore;
    ///
    /// let store = RedisStore::new("rediss://ids@cache.internal")?
    ///     .password_from(|| std::fs::read_to_string("/run/secrets/store-password"));
    /// # Ok::<(), snowmint::store::StoreError>(())
    /// ```
    #[must_use]
    pub fn password_from<E: Into<Box<dyn Error + Send + Sync>>>(
        mut self,
        callback: impl Fn() -> Result<String, E> + Send + Sync + 'static,
    ) -> Self {
        self.address.dialer.password = Some(PasswordSource::new(callback));
        self
    }
}

impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RedisStore").field(&format_args!("{}", self.address)).finish()
    }
}
