//! Redis under libfaketime.

use super::{Backend, HasBackend, Kind, NAMESPACE, RealStore, Sealed, UnixMs};
use crate::{simulation::conformance::stores::servers::Redis, store::RedisStore};

struct OnRedis {
    redis: Redis,
    store: RedisStore,
    key: String,
}

pub(in crate::simulation::replay) fn start() -> impl RealStore {
    let mut redis = Redis::start_with(&["--enable-debug-command", "local"]);
    redis.server.restart_with_its_own_clock();
    let store = RedisStore::new(&redis.url()).unwrap();
    OnRedis { redis, store, key: format!("snowmint:{NAMESPACE}") }
}

impl RealStore for OnRedis {
    fn kind(&self) -> Kind {
        Kind::Forgetful
    }

    fn backend(&self) -> &dyn Backend {
        self.store.backend(Sealed)
    }

    fn set_clock(&self, now: UnixMs) {
        self.redis.server.stop_its_clock_at(now.0);
    }

    fn back_up(&self) {
        assert_eq!(self.redis.cli(&["COPY", &self.key, "backup", "REPLACE"]), "1");
    }

    fn restore(&self) {
        self.redis.cli(&["RENAME", "backup", &self.key]);
    }

    fn delete_everything(&self) {
        self.redis.cli(&["DEL", &self.key]);
    }

    fn change_identity(&self) -> bool {
        self.redis.cli(&["DEBUG", "CHANGE-REPL-ID"]);
        true
    }
}
