//! A [`KeyValue`] as a server that a link can connect to.

use std::{fmt, sync::Arc, time::Instant};

use super::KeyValue;
use crate::store::{StoreResult, remote::Dial};

/// The backend on any [`KeyValue`]. It prints as that does.
#[derive(Clone)]
pub(crate) struct Entries<K>(pub(crate) Arc<K>);

impl<K: KeyValue> Entries<K> {
    pub(in crate::store) fn new(store: K) -> Self {
        Self(Arc::new(store))
    }
}

impl<K: fmt::Display> fmt::Display for Entries<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<K: KeyValue> Dial for Entries<K> {
    type Connection = K::Connection;

    fn dial(&self, deadline: Instant) -> StoreResult<K::Connection> {
        self.0.connect(deadline)
    }
}
