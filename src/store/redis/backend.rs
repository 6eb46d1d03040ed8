//! Makes the type a [`Store`].

use std::{boxed::Box, format, string::String, time::Duration, vec::Vec};

use super::RedisStore;
use crate::store::{
    Store, StoreError, StoreErrorKind,
    protocol::{Backend, Change, Contents, Namespace, Scope, Sealed, Session},
    remote,
};

/// No ceiling is further than this past the server's time, so after a loss a floor this far ahead
/// is above them all. Every release that shares a key must agree on it: it is part of the format.
pub(super) const REACH: Duration = Duration::from_secs(30);

/// Lua's numbers are doubles, which count exactly up to here.
const MAX_NODES: u64 = 1 << f64::MANTISSA_DIGITS;

impl Store for RedisStore {}

impl Backend for RedisStore {
    fn default_term(&self, _: Sealed) -> Duration {
        remote::DEFAULT_TERM
    }

    fn open(&self, scope: &Scope) -> Result<Box<dyn Session>, StoreError> {
        let (term, nodes) = (scope.term, scope.layout.node_count());
        let message = if term > REACH {
            format!(
                "a term of {term:?} is too long for Redis; give at most {REACH:?} (and ticks of at most half that), or use PostgreSQL"
            )
        } else if nodes > MAX_NODES {
            format!("the layout has {nodes} nodes, and Redis can count {MAX_NODES}; use fewer bits")
        } else {
            return remote::open(&self.address, scope);
        };
        Err(StoreError::new(StoreErrorKind::Config, message))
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
