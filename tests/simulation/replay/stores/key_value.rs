//! MySQL and Kubernetes. Their rules run in the client, on the time that each read returns, so it is
//! enough to replace that.

use std::{
    cell::RefCell,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use super::{Backend, HasBackend, Kind, NAMESPACE, RealStore, Sealed, UnixMs};
use crate::store::{
    KeyValue, KeyValueStore, StoreResult,
    key_value::{Entry, Keys, Reading, Swap},
};

#[cfg(feature = "mysql")]
pub(in crate::simulation::replay) mod mysql {
    use super::{OnKeyValue, RealStore, Server};
    use crate::simulation::conformance::stores::mysql_server::{Flavor, MySql};

    impl Server for MySql {
        fn delete_entries(&self) {
            self.sql("DELETE FROM ids.snowmint_records WHERE name NOT LIKE '#%'");
        }

        fn change_identity(&self) -> bool {
            self.sql("SET GLOBAL server_id = @@global.server_id + 1");
            true
        }
    }

    pub(in crate::simulation::replay) fn start() -> impl RealStore {
        let mysql = MySql::start(Flavor::MySql);
        mysql.sql(concat!("USE ids;", include_str!("../../../../src/store/mysql/schema.sql")));
        OnKeyValue::new(crate::store::MySqlStore::new(&mysql.url()).unwrap().0.0, mysql)
    }
}

#[cfg(feature = "kubernetes-any-version")]
pub(in crate::simulation::replay) mod kubernetes {
    use super::{OnKeyValue, RealStore, Server};
    use crate::simulation::conformance::stores::kubernetes_server::Kubernetes;

    impl Server for Kubernetes {
        fn delete_entries(&self) {
            self.delete("leases");
        }

        fn change_identity(&self) -> bool {
            false
        }
    }

    pub(in crate::simulation::replay) fn start() -> impl RealStore {
        let kubernetes = Kubernetes::start();
        OnKeyValue::new(
            crate::store::KubernetesStore::new(&kubernetes.url()).unwrap().0.0,
            kubernetes,
        )
    }
}

trait Server {
    fn delete_entries(&self);

    /// As [`RealStore::change_identity`].
    fn change_identity(&self) -> bool;
}

struct OnKeyValue<K: KeyValue, S> {
    server: S,
    entries: Arc<K>,
    store: KeyValueStore<WithClock<K>>,
    clock: Arc<AtomicU64>,
    backup: RefCell<Vec<Entry>>,
}

impl<K: KeyValue, S: Server> OnKeyValue<K, S> {
    fn new(entries: Arc<K>, server: S) -> Self {
        let clock = Arc::default();
        let store = KeyValueStore::new(WithClock(entries.clone(), Arc::clone(&clock)));
        let new = Self { server, entries, store, clock, backup: RefCell::default() };
        // MySQL's identity settles with the first write.
        new.add(&[Entry::new("first/write", "text", "")]);
        new
    }

    fn add(&self, entries: &[Entry]) {
        let deadline = soon();
        let mut connection = self.entries.connect(deadline).unwrap();
        for Entry { key, value, .. } in entries {
            let mut has_added = || {
                let read = self.entries.read(&mut connection, Keys::One(key), deadline).unwrap();
                let swap = Swap { key, value, expected: None, identity: read.identity.as_deref() };
                self.entries.swap(&mut connection, swap, deadline).unwrap()
            };
            assert!(has_added() || has_added(), "{key} was not added");
        }
    }
}

impl<K: KeyValue, S: Server> RealStore for OnKeyValue<K, S> {
    fn kind(&self) -> Kind {
        Kind::Expiring
    }

    fn backend(&self) -> &dyn Backend {
        self.store.backend(Sealed)
    }

    fn set_clock(&self, now: UnixMs) {
        self.clock.store(now.0, Relaxed);
    }

    fn back_up(&self) {
        let mut connection = self.entries.connect(soon()).unwrap();
        let entries = ["namespaces/".into(), format!("nodes/{NAMESPACE}/")].map(|prefix| {
            self.entries.read(&mut connection, Keys::Prefix(&prefix), soon()).unwrap().entries
        });
        self.backup.replace(entries.concat());
    }

    fn restore(&self) {
        self.delete_everything();
        self.add(&self.backup.take());
    }

    fn delete_everything(&self) {
        self.server.delete_entries();
    }

    fn change_identity(&self) -> bool {
        self.server.change_identity()
    }

    fn lifts_for_a_missing_namespace(&self) -> bool {
        true
    }
}

fn soon() -> Instant {
    Instant::now() + Duration::from_secs(60)
}

/// A store whose time is this number.
struct WithClock<K>(Arc<K>, Arc<AtomicU64>);

impl<K: KeyValue> KeyValue for WithClock<K> {
    type Connection = K::Connection;

    fn connect(&self, deadline: Instant) -> StoreResult<K::Connection> {
        self.0.connect(deadline)
    }

    fn read(&self, to: &mut K::Connection, keys: Keys<'_>, end: Instant) -> StoreResult<Reading> {
        // The time of the last loss is by the server's true clock, and so long past.
        let (unix_ms, last_loss_unix_ms) = (Some(self.1.load(Relaxed)), None);
        Ok(Reading { unix_ms, last_loss_unix_ms, ..self.0.read(to, keys, end)? })
    }

    fn swap(&self, to: &mut K::Connection, swap: Swap<'_>, end: Instant) -> StoreResult<bool> {
        self.0.swap(to, swap, end)
    }
}
