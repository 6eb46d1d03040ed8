//! PostgreSQL under libfaketime.

use super::{Backend, HasBackend, Kind, RealStore, Sealed, UnixMs};
use crate::{simulation::conformance::stores::servers::Postgres, store::PostgresStore};

const DELETE: &str = "DELETE FROM snowmint_nodes; DELETE FROM snowmint_namespaces";

struct OnPostgres(Postgres, PostgresStore);

pub(in crate::simulation::replay) fn start() -> impl RealStore {
    let mut postgres = Postgres::start_with(&["fsync=off", "autovacuum=off"]);
    postgres.psql(include_str!("../../../../src/store/postgres/schema.sql"));
    // The store would take the restart that follows for a recovery, if the server had crashed.
    postgres.stop_cleanly();
    postgres.server.restart_with_its_own_clock();
    let store = PostgresStore::new(&postgres.url()).unwrap();
    OnPostgres(postgres, store)
}

impl RealStore for OnPostgres {
    fn kind(&self) -> Kind {
        Kind::Expiring
    }

    fn backend(&self) -> &dyn Backend {
        self.1.backend(Sealed)
    }

    fn set_clock(&self, now: UnixMs) {
        self.0.server.stop_its_clock_at(now.0);
    }

    fn back_up(&self) {
        self.0.psql(
            "DROP TABLE IF EXISTS namespaces, nodes;
             CREATE TABLE namespaces AS TABLE snowmint_namespaces;
             CREATE TABLE nodes AS TABLE snowmint_nodes",
        );
    }

    fn restore(&self) {
        self.0.psql(&format!(
            "{DELETE}; INSERT INTO snowmint_namespaces TABLE namespaces;
             INSERT INTO snowmint_nodes TABLE nodes"
        ));
    }

    fn delete_everything(&self) {
        self.0.psql(DELETE);
    }

    /// The table's file is a part of the identity.
    fn change_identity(&self) -> bool {
        self.0.psql("VACUUM FULL snowmint_nodes");
        true
    }
}
