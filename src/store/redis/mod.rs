//! The store for a fleet that has no PostgreSQL: a hash per namespace in Redis.

mod address;
mod backend;
mod client;
mod connection;
mod errors;

use std::{fmt, format_args};

use address::Address;

use super::StoreError;

/// Leases nodes to the processes of many hosts, from one key per namespace in Redis.
///
/// Redis can lose writes that it acknowledged. When the key is missing, or the server has restarted
/// or been promoted, the store voids every holder and moves every node 30 seconds ahead, above
/// anything that it can have granted. A first start looks the same, so its timestamps lead by up to
/// 30 seconds. The term is at most 30 seconds, which is the default.
///
/// That does not cover two primaries at once, or a loss together with a step back of the server's
/// clock: prefer `PostgresStore` if you can. It works inside and outside an async runtime.
/// `docs/shared-stores.md` has the details.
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
    /// `rediss://` asks for TLS, which always verifies the server, against the system's authorities
    /// or `sslrootcert=FILE`.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, or has a parameter that is not known.
    pub fn new(url: &str) -> Result<Self, StoreError> {
        Ok(Self { address: Address::parse(url)? })
    }
}

impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RedisStore").field(&format_args!("{}", self.address)).finish()
    }
}
