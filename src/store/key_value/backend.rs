//! Makes a [`KeyValue`] a [`Store`].

use std::{any, boxed::Box, fmt, string::String, sync::Arc, time::Duration, vec::Vec};

use super::{
    KeyValue,
    admin::{self, Step, Survey},
    link::Link,
    records::Paths,
    session::KeyValueSession,
};
use crate::store::{
    Store, StoreError,
    own_thread::on_own_thread,
    protocol::{Backend, Change, Contents, DEFAULT_TERM, Namespace, Scope, Sealed, Session},
};

/// Leases nodes from a store of your own. The default term is 30 seconds.
///
/// ```
/// use snowmint::{BuildError, Generator, Layout, store::{KeyValue, KeyValueStore}};
///
/// fn start(table: impl KeyValue) -> Result<Generator, BuildError> {
///     Generator::builder(Layout::CLASSIC).nodes(..).store(KeyValueStore::new(table)).build()
/// }
/// ```
pub struct KeyValueStore<K>(Arc<K>);

impl<K: KeyValue> KeyValueStore<K> {
    /// It does not connect yet.
    pub fn new(store: K) -> Self {
        Self(Arc::new(store))
    }

    /// For an operator's call.
    fn with_link<T: Send>(
        &self,
        work: impl FnOnce(Link<K>) -> Result<T, StoreError> + Send,
    ) -> Result<T, StoreError> {
        on_own_thread(|| work(Link::new(self.0.clone(), DEFAULT_TERM)))
    }
}

impl<K> Clone for KeyValueStore<K> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// It shows only the type, because the value may hold a password.
impl<K> fmt::Debug for KeyValueStore<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KeyValueStore({})", any::type_name::<K>())
    }
}

impl<K: KeyValue> Store for KeyValueStore<K> {}

impl<K: KeyValue> Backend for KeyValueStore<K> {
    fn default_term(&self, _: Sealed) -> Duration {
        DEFAULT_TERM
    }

    fn open(&self, scope: &Scope) -> Result<Box<dyn Session>, StoreError> {
        Ok(Box::new(KeyValueSession::open(Link::new(self.0.clone(), scope.term), scope)?))
    }

    fn read_names(&self, _: Sealed) -> Result<Vec<String>, StoreError> {
        self.with_link(|mut link| link.call(admin::names))
    }

    fn read_namespace(&self, namespace: &Namespace) -> Result<Option<Contents>, StoreError> {
        let paths = Paths::of(namespace);
        let survey = self.with_link(|mut link| link.call(|store| Survey::take(store, &paths)))?;
        Ok(survey.as_ref().map(Survey::contents))
    }

    fn change_namespace(&self, namespace: &Namespace, change: &Change) -> Result<bool, StoreError> {
        let (paths, mut has_changed) = (Paths::of(namespace), false);
        self.with_link(|mut link| {
            loop {
                let step = link.call(|store| match Survey::take(store, &paths)? {
                    Some(survey) => survey.change(store, change, &mut has_changed),
                    None => Ok(Step::Done),
                })?;
                match step {
                    Step::Done => return Ok(true),
                    Step::Blocked => return Ok(false),
                    Step::Again => {}
                }
            }
        })
    }
}

/// Makes a [`Store`] of a type whose one field is a [`KeyValue`] that can be cloned.
#[cfg(any(feature = "kubernetes", feature = "mysql"))]
macro_rules! store_on_key_value {
    ($name:ident) => {
        const _: () = {
            use std::{boxed::Box, string::String, time::Duration, vec::Vec};

            use $crate::store::{
                KeyValueStore, Store, StoreError,
                protocol::{Backend, Change, Contents, Namespace, Scope, Sealed, Session},
            };

            impl Store for $name {}

            impl Backend for $name {
                fn default_term(&self, sealed: Sealed) -> Duration {
                    KeyValueStore::new(self.0.clone()).default_term(sealed)
                }

                fn open(&self, scope: &Scope) -> Result<Box<dyn Session>, StoreError> {
                    KeyValueStore::new(self.0.clone()).open(scope)
                }

                fn read_names(&self, sealed: Sealed) -> Result<Vec<String>, StoreError> {
                    KeyValueStore::new(self.0.clone()).read_names(sealed)
                }

                fn read_namespace(&self, name: &Namespace) -> Result<Option<Contents>, StoreError> {
                    KeyValueStore::new(self.0.clone()).read_namespace(name)
                }

                fn change_namespace(
                    &self,
                    name: &Namespace,
                    change: &Change,
                ) -> Result<bool, StoreError> {
                    KeyValueStore::new(self.0.clone()).change_namespace(name, change)
                }
            }
        };
    };
}

#[cfg(any(feature = "kubernetes", feature = "mysql"))]
pub(in crate::store) use store_on_key_value;
