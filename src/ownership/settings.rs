//! The builder's settings for a store, and their checks.

use std::time::Duration;

use crate::{
    build_error::BuildError,
    layout::Layout,
    store::{
        Store, StoreError,
        protocol::{LONGEST_TERM, Namespace, Scope, Sealed},
    },
};

/// As the user gave them.
#[derive(Debug, Default)]
pub(crate) struct StoreSettings {
    pub(crate) store: Option<Box<dyn Store>>,
    pub(crate) namespace: Option<String>,
    pub(crate) term: Option<Duration>,
}

/// A store, with checked settings.
pub(crate) struct Source {
    pub(crate) store: Box<dyn Store>,
    pub(crate) scope: Scope,
}

impl StoreSettings {
    /// Fills in the defaults. `None` if there is no store.
    pub(crate) fn check(self, layout: Layout) -> Result<Option<Source>, BuildError> {
        let Some(store) = self.store else {
            return match (self.namespace, self.term) {
                (Some(_), _) => Err(BuildError::NeedsStore { setting: "a namespace" }),
                (_, Some(_)) => Err(BuildError::NeedsStore { setting: "a term" }),
                (None, None) => Ok(None),
            };
        };
        let terms = Scope::shortest_term(&layout)..=LONGEST_TERM;
        let term = self.term.unwrap_or(store.backend(Sealed).default_term().max(*terms.start()));
        if !terms.contains(&term) {
            let message = format!(
                "a term of {term:?} is out of range; with this layout give one in {terms:?}"
            );
            return Err(StoreError::config(message).into());
        }
        let namespace = Namespace::new(self.namespace.as_deref().unwrap_or("default"))?;
        Ok(Some(Source {
            store,
            scope: Scope { namespace, layout, term, holder: holder(), is_for_clients: false },
        }))
    }
}

/// This process, as `pid@host`. It is only for people to read.
#[cfg(any(unix, windows))]
fn holder() -> String {
    let host = hostname::get().unwrap_or("?".into());
    let host: String =
        host.to_string_lossy().chars().filter(char::is_ascii_graphic).take(64).collect();
    format!("{}@{host}", std::process::id())
}

/// WASI has neither process IDs nor host names.
#[cfg(not(any(unix, windows)))]
fn holder() -> String {
    "?".into()
}
