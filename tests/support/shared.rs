//! Either kind of server, and its store. The including target must have `servers` beside it.

#![allow(dead_code, reason = "each target uses a part")]

use std::sync::Arc;

use snowmint::{
    Builder, Generator, Layout,
    store::{self, NodeRecord, PostgresStore, RedisStore, Store, StoreError},
};

use super::servers::{Postgres, Redis, Server};

pub enum Shared {
    Postgres(Postgres),
    Redis(Redis),
}

impl Shared {
    pub fn url(&self) -> String {
        match self {
            Self::Postgres(postgres) => postgres.url(),
            Self::Redis(redis) => redis.url(),
        }
    }

    /// The URL, with the port of a proxy.
    pub fn url_through(&mut self, port: u16) -> String {
        self.url().replace(&format!(":{}", self.server().port()), &format!(":{port}"))
    }

    pub fn server(&mut self) -> &mut Server {
        match self {
            Self::Postgres(postgres) => &mut postgres.server,
            Self::Redis(redis) => &mut redis.server,
        }
    }

    /// The nodes of the default namespace.
    pub fn list(&self) -> Vec<NodeRecord> {
        list(&self.url(), "default").unwrap()
    }

    /// Makes a namespace as if long ago, so that Redis's lead at first start is over.
    pub fn establish(&self, namespace: &str, layout: Layout) {
        if let Self::Redis(redis) = self {
            let first = builder(&self.url(), layout).unwrap().namespace(namespace).node(0);
            first.build().unwrap().close().unwrap();
            let key = format!("snowmint:{namespace}");
            redis.cli(&["HSET", &key, "lift", "0"]);
            redis.cli(&["HDEL", &key, "node:0"]);
        }
    }
}

/// A URL of no known kind goes to Redis's store, for the tests of its messages.
fn open(url: &str) -> Result<Arc<dyn Store>, StoreError> {
    Ok(if ["kubernetes:", "mariadb:", "mysql:"].iter().any(|scheme| url.starts_with(scheme)) {
        store::open(url)?
    } else if url.to_lowercase().contains("postgres") {
        Arc::new(PostgresStore::new(url)?)
    } else {
        Arc::new(RedisStore::new(url)?)
    })
}

/// A builder with the store that the URL names.
pub fn builder(url: &str, layout: Layout) -> Result<Builder, StoreError> {
    Ok(Generator::builder(layout).store(open(url)?))
}

pub fn list(url: &str, namespace: &str) -> Result<Vec<NodeRecord>, StoreError> {
    open(url)?.list(namespace)
}
