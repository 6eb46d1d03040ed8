//! Makes the type a [`Store`].

use std::{boxed::Box, time::Duration, vec::Vec};

use super::PostgresStore;
use crate::store::{
    NodeRecord, Store, StoreError,
    protocol::{Backend, Scope, Sealed, Session},
    remote,
};

impl Store for PostgresStore {
    fn list(&self, namespace: &str) -> Result<Vec<NodeRecord>, StoreError> {
        remote::list(&self.address, namespace)
    }
}

impl Backend for PostgresStore {
    fn default_term(&self, _: Sealed) -> Duration {
        remote::DEFAULT_TERM
    }

    fn open(&self, scope: &Scope) -> Result<Box<dyn Session>, StoreError> {
        remote::open(&self.address, scope)
    }
}
