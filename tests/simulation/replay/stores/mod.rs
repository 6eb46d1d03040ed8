//! What a history can do to each real store from outside: set its clock, and make it lose data.

#[cfg(any(feature = "kubernetes-any-version", feature = "mysql"))]
pub(super) mod key_value;
#[cfg(feature = "postgres")]
pub(super) mod postgres;
#[cfg(feature = "redis")]
pub(super) mod redis;

use std::{fs, path::PathBuf};

use tempfile::TempDir;

use super::NAMESPACE;
use crate::{
    layout::UnixMs,
    simulation::store::Kind,
    store::{
        DirStore,
        protocol::{Backend, HasBackend, Sealed},
    },
};

pub(super) trait RealStore {
    /// The model that it must agree with.
    fn kind(&self) -> Kind;

    fn backend(&self) -> &dyn Backend;

    /// The store's clock then stands still.
    fn set_clock(&self, now: UnixMs);

    /// The namespace exists.
    fn back_up(&self);

    /// Puts the last backup in the namespace's place. Like deleting, it leaves the identity alone.
    fn restore(&self);

    fn delete_everything(&self);

    /// As a fail-over does. `false` if the store has no identity.
    fn change_identity(&self) -> bool {
        false
    }

    /// Whether it lifts as soon as a holder asks after a node of a namespace that is gone, and does
    /// not wait for the report.
    fn lifts_for_a_missing_namespace(&self) -> bool {
        false
    }
}

pub(super) struct Directory {
    root: TempDir,
    store: DirStore,
}

impl Directory {
    pub(super) fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        Self { store: DirStore::new(root.path()), root }
    }

    fn namespace(&self) -> PathBuf {
        self.root.path().join(format!("ns-{NAMESPACE}"))
    }

    fn backup(&self) -> PathBuf {
        self.root.path().join("backup")
    }
}

impl RealStore for Directory {
    fn kind(&self) -> Kind {
        Kind::Locking
    }

    fn backend(&self) -> &dyn Backend {
        self.store.backend(Sealed)
    }

    /// It goes by its callers' clocks.
    fn set_clock(&self, _: UnixMs) {}

    fn back_up(&self) {
        remove(self.backup());
        fs::create_dir(self.backup()).unwrap();
        for file in fs::read_dir(self.namespace()).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), self.backup().join(file.file_name())).unwrap();
        }
    }

    fn restore(&self) {
        self.delete_everything();
        fs::rename(self.backup(), self.namespace()).unwrap();
    }

    fn delete_everything(&self) {
        remove(self.namespace());
    }
}

fn remove(directory: PathBuf) {
    if directory.exists() {
        fs::remove_dir_all(directory).unwrap();
    }
}
