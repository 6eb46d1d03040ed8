//! The store for one host: a locked file per node.

mod admin;
mod file;
mod history;
mod identity;
mod lock;
mod paths;
mod record;
mod reservation;
mod session;

use std::{
    path::{self, PathBuf},
    time::Duration,
};

use session::DirSession;

use super::{
    Store, StoreError, StoreResult, host_time,
    protocol::{Backend, Change, Contents, HasBackend, Namespace, Relabel, Scope, Sealed, Session},
};
use crate::layout::Layout;

const DEFAULT_TERM: Duration = Duration::from_secs(5);

/// Leases nodes to the processes of one host, from a directory on a local disk.
///
/// A process owns a node while it holds the OS's lock on the node's file, so a crash frees the
/// node at once. The default term is 5 seconds, which is how far a crash can put the next
/// holder's timestamps ahead. Do not use a network file system, which can lose a lock silently.
///
/// See [the module](super) for an example.
#[derive(Clone, Debug)]
pub struct DirStore {
    root: PathBuf,
}

impl DirStore {
    /// A store in `directory`, which is made when first needed.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self { root: directory.into() }
    }

    fn directory_of(&self, namespace: &Namespace) -> StoreResult<PathBuf> {
        Ok(paths::namespace_path(&self.absolute_root()?, namespace))
    }

    /// Absolute, so that a later change of the working directory does not move the store.
    fn absolute_root(&self) -> StoreResult<PathBuf> {
        path::absolute(&self.root).map_err(|error| {
            let message = format!("the store's directory {:?} cannot be used: {error}", self.root);
            StoreError::config(message)
        })
    }
}

impl Store for DirStore {}

impl HasBackend for DirStore {
    fn backend(&self, _: Sealed) -> &dyn Backend {
        self
    }

    fn place(&self, _: Sealed) -> String {
        let root = path::absolute(&self.root).unwrap_or(self.root.clone());
        format!("the directory {}", root.components().as_path().display())
    }
}

impl Backend for DirStore {
    fn default_term(&self) -> Duration {
        DEFAULT_TERM
    }

    fn open(&self, scope: &Scope) -> StoreResult<Box<dyn Session>> {
        Ok(Box::new(DirSession::new(self.directory_of(&scope.namespace)?, scope)))
    }

    fn read_names(&self) -> StoreResult<Vec<String>> {
        paths::namespaces_in(&self.absolute_root()?)
    }

    fn read_namespace(&self, namespace: &Namespace) -> StoreResult<Option<Contents>> {
        admin::read(&self.directory_of(namespace)?, namespace)
    }

    fn change_namespace(&self, namespace: &Namespace, change: &Change) -> StoreResult<bool> {
        admin::change(&self.directory_of(namespace)?, namespace, change)
    }

    fn relabel(
        &self,
        namespace: &Namespace,
        layout: &Layout,
        steps: &[Relabel],
    ) -> StoreResult<()> {
        let directory = self.directory_of(namespace)?;
        steps.iter().try_for_each(|step| {
            reservation::relabel(&directory, namespace, layout, host_time(), step)
        })
    }
}
