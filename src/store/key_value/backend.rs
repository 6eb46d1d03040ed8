//! Makes a [`KeyValue`] a [`Store`].

use std::{any, fmt};

use super::{
    KeyValue,
    admin::{self, Step, Survey},
    entries::Entries,
    records::Paths,
    session::KeyValueSession,
};
use crate::{
    layout::Layout,
    store::{
        Store, StoreResult,
        protocol::{
            Backend, Change, Contents, DEFAULT_TERM, HasBackend, Namespace, Relabel, Scope, Sealed,
            Session,
        },
        remote::{Link, on_own_thread},
    },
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
pub struct KeyValueStore<K>(Entries<K>);

impl<K: KeyValue> KeyValueStore<K> {
    /// It does not connect yet.
    pub fn new(store: K) -> Self {
        Self(Entries::new(store))
    }
}

impl<K> Clone for KeyValueStore<K> {
    fn clone(&self) -> Self {
        Self(Entries(self.0.0.clone()))
    }
}

/// It shows only the type, because the value may hold a password.
impl<K> fmt::Debug for KeyValueStore<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "KeyValueStore({})", any::type_name::<K>())
    }
}

impl<K: KeyValue> Store for KeyValueStore<K> {}

impl<K: KeyValue> HasBackend for KeyValueStore<K> {
    fn backend(&self, _: Sealed) -> &dyn Backend {
        &self.0
    }

    fn place(&self, _: Sealed) -> String {
        any::type_name::<K>().into()
    }
}

impl<K: KeyValue> Entries<K> {
    /// For an operator's call.
    fn with_link<T: Send>(
        &self,
        work: impl FnOnce(Link<Self>) -> StoreResult<T> + Send,
    ) -> StoreResult<T> {
        on_own_thread(|| work(Link::new(Self(self.0.clone()), DEFAULT_TERM)))
    }
}

impl<K: KeyValue> Backend for Entries<K> {
    fn open(&self, scope: &Scope) -> StoreResult<Box<dyn Session>> {
        Ok(Box::new(KeyValueSession::new(Link::new(Self(self.0.clone()), scope.term), scope)))
    }

    fn read_names(&self) -> StoreResult<Vec<String>> {
        self.with_link(|mut link| link.tries(admin::names))
    }

    fn read_namespace(&self, namespace: &Namespace) -> StoreResult<Option<Contents>> {
        let paths = Paths::of(namespace);
        let survey = self.with_link(|mut link| link.tries(|store| Survey::take(store, &paths)))?;
        Ok(survey.as_ref().map(Survey::contents))
    }

    fn change_namespace(&self, namespace: &Namespace, change: &Change) -> StoreResult<bool> {
        let (paths, mut has_changed) = (Paths::of(namespace), false);
        self.with_link(|mut link| {
            loop {
                let step = link.tries(|store| match Survey::take(store, &paths)? {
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

    fn relabel(
        &self,
        namespace: &Namespace,
        layout: &Layout,
        steps: &[Relabel],
    ) -> StoreResult<()> {
        let paths = Paths::of(namespace);
        self.with_link(|mut link| {
            steps.iter().try_for_each(|step| {
                link.tries(|store| admin::relabel(store, &paths, layout, step))
            })
        })
    }
}
