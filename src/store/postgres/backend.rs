//! Makes the type a [`Store`].

use std::{boxed::Box, string::String, time::Duration, vec::Vec};

use super::PostgresStore;
use crate::store::{
    Store, StoreError,
    protocol::{Backend, Change, Contents, Namespace, Scope, Sealed, Session},
    remote,
};

impl Store for PostgresStore {}

impl Backend for PostgresStore {
    fn default_term(&self, _: Sealed) -> Duration {
        remote::DEFAULT_TERM
    }

    fn open(&self, scope: &Scope) -> Result<Box<dyn Session>, StoreError> {
        remote::open(&self.address, scope)
    }

    fn read_names(&self, _: Sealed) -> Result<Vec<String>, StoreError> {
        remote::names(&self.address)
    }

    fn read_namespace(&self, namespace: &Namespace) -> Result<Option<Contents>, StoreError> {
        remote::read(&self.address, namespace)
    }

    fn change_namespace(&self, namespace: &Namespace, change: &Change) -> Result<bool, StoreError> {
        remote::change(&self.address, namespace, change)
    }
}
