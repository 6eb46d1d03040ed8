//! The store for a fleet that has no PostgreSQL: a hash per namespace in Redis.

mod address;
mod client;
mod cluster;
mod connection;
mod errors;
mod quorum;
mod sentinel;
mod wire;

use address::Address;

use super::{
    Store, StoreError,
    remote::{login_methods, store_type},
};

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
pub struct RedisStore(Address);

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
        Address::parse(url).map(Self)
    }
}

impl Store for RedisStore {}

store_type!(RedisStore);
login_methods!(RedisStore, "rediss://ids@cache.internal", |store| store.0.dialer);
