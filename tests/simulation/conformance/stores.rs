//! Runs the suite on each shipped store.

use std::time::Duration;

use super::{Setting, conforms_and_lists};
use crate::store::{DirStore, KeyValueStore, key_value::tests::Memory};

#[test]
fn dir_store_conforms() {
    struct OneHost;
    impl Setting for OneHost {
        fn reach(&self, _term: Duration) -> Option<Duration> {
            None
        }
    }
    let directory = tempfile::tempdir().unwrap();
    conforms_and_lists(&DirStore::new(directory.path()), &OneHost);
}

#[test]
fn key_value_store_conforms() {
    struct RealTime;
    impl Setting for RealTime {}
    conforms_and_lists(&KeyValueStore::new(Memory::default()), &RealTime);
}

#[cfg(all(unix, feature = "_remote"))]
#[path = "../../support/servers.rs"]
pub(crate) mod servers;

#[cfg(all(unix, feature = "kubernetes-any-version"))]
#[path = "../../support/kubernetes.rs"]
pub(crate) mod kubernetes_server;

#[cfg(all(unix, feature = "mysql"))]
#[path = "../../support/mysql.rs"]
pub(crate) mod mysql_server;

#[cfg(all(unix, feature = "kubernetes-any-version"))]
mod kubernetes {
    use std::time::Instant;

    use super::{super::TERM, Setting, conforms_and_lists, kubernetes_server::Kubernetes};
    use crate::store::{
        KeyValue, KubernetesStore,
        key_value::{Keys, Swap, check},
    };

    impl Setting for Kubernetes {}

    #[test]
    fn kubernetes_store_conforms_with_the_shipped_role() {
        let kubernetes = Kubernetes::start();
        let store = KubernetesStore::new(&kubernetes.url()).unwrap();
        conforms_and_lists(&store, &kubernetes);
        check(&*store.0.0).unwrap();

        // An update of a Lease that has been deleted must not bring it back.
        let (cluster, key, deadline) = (store.0.0, "namespaces/a", Instant::now() + TERM);
        let mut api = cluster.connect(deadline).unwrap();
        let old = cluster.read(&mut api, Keys::One(key), deadline).unwrap().entries.remove(0);
        kubernetes.delete("leases/snowmint-namespaces-a");
        let swap = Swap { key, value: "late", expected: Some(&old.version), identity: None };
        assert_eq!(cluster.swap(&mut api, swap, deadline), Ok(false));
    }
}

#[cfg(all(unix, feature = "mysql"))]
mod mysql {
    use std::time::Instant;

    use super::{
        super::TERM,
        Setting, conforms_and_lists,
        mysql_server::{Flavor, MySql},
    };
    use crate::store::{
        KeyValue, MySqlStore,
        key_value::{Keys, Swap, check},
    };

    impl Setting for MySql {}

    fn conforms_whatever_the_servers_defaults(flavor: Flavor) {
        let mysql = MySql::start_with(
            flavor,
            &[
                "--autocommit=0",
                "--character-set-server=latin1",
                "--default-time-zone=+05:45",
                "--sql-mode=ANSI,NO_BACKSLASH_ESCAPES",
                "--transaction-isolation=SERIALIZABLE",
            ],
        );
        let store = MySqlStore::new(&mysql.url()).unwrap();
        conforms_and_lists(&store, &mysql);
        check(&*store.0.0).unwrap();

        // Each of these happens between a read and its swap, while the connection stays open.
        let (address, key) = (store.0.0, "late/1");
        for event in [
            "SET GLOBAL server_id = 77",
            "TRUNCATE ids.snowmint_records",
            "SET GLOBAL read_only = 1",
        ] {
            check(&*address).unwrap();
            let deadline = Instant::now() + TERM;
            let mut client = address.connect(deadline).unwrap();
            let identity = address.read(&mut client, Keys::One(key), deadline).unwrap().identity;
            mysql.sql(event);
            let swap = Swap { key, value: "late", expected: None, identity: identity.as_deref() };
            assert_eq!(address.swap(&mut client, swap, deadline), Ok(false), "{event}");
        }
    }

    #[test]
    fn mysql_store_conforms_on_mysql() {
        conforms_whatever_the_servers_defaults(Flavor::MySql);
    }

    #[test]
    fn mysql_store_conforms_on_mariadb() {
        conforms_whatever_the_servers_defaults(Flavor::MariaDb);
    }
}

#[cfg(all(unix, feature = "postgres"))]
mod postgres {
    use super::{Setting, conforms_and_lists, servers::*};
    use crate::store::PostgresStore;

    impl Setting for Postgres {}

    #[test]
    fn postgres_store_conforms_whatever_the_servers_defaults() {
        let postgres = Postgres::start_with(&[
            "default_transaction_isolation=serializable",
            "standard_conforming_strings=off",
            "timezone=Asia/Kathmandu",
        ]);
        conforms_and_lists(&PostgresStore::new(&postgres.url()).unwrap(), &postgres);
    }

    #[test]
    fn postgres_store_conforms_through_pgbouncer() {
        let postgres = Postgres::start();
        let bouncer = PgBouncer::start(&postgres);
        conforms_and_lists(&PostgresStore::new(&bouncer.url()).unwrap(), &postgres);
    }
}

#[cfg(all(unix, feature = "redis"))]
mod redis {
    use super::{Duration, Setting, conforms_and_lists, servers::Redis};
    use crate::store::RedisStore;

    impl Setting for Redis {
        fn reach(&self, _term: Duration) -> Option<Duration> {
            Some(Duration::from_secs(30))
        }

        fn age(&self, namespace: &str) {
            self.cli(&["HSET", &format!("snowmint:{namespace}"), "lift", "0"]);
        }
    }

    #[test]
    fn redis_store_conforms() {
        let redis = Redis::start();
        conforms_and_lists(&RedisStore::new(&redis.url()).unwrap(), &redis);
    }
}
