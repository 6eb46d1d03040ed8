//! A generator's settings as data: from variables, a file, flags or keywords.

mod build;
mod error;
mod setting;
mod text;
mod variables;

use std::{
    fmt,
    ops::Range,
    path::{self, Path, PathBuf},
    sync::Arc,
    time::Duration,
};

pub use error::ConfigError;
pub(crate) use setting::Setting;
use setting::{Origin, SETTINGS};
#[cfg(feature = "cli")]
pub use variables::check_spelling_of;

use crate::{
    Id, Layout, Rollback,
    store::{self, Store, TlsMeaning},
};

/// A generator's settings, read from the environment, from a file through serde, or from text by
/// name. With it, one program can use a directory in development and a database in production.
///
/// ```no_run
/// use snowmint::{Config, Generator, clock::AnyClock};
///
/// // SNOWMINT_STORE is ./ids on a laptop, and postgres://ids@db.internal/shop in the fleet.
/// let ids: Generator<AnyClock> = Config::from_env()?.build()?;
/// assert!(ids.health().is_ready());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// | Setting | Example | As |
/// |---|---|---|
/// | `layout` | `twitter`; the default is `classic` | [`Layout`] |
/// | `store` | `/var/lib/orders/ids`, `postgres://db/shop` | [`store::open`] |
/// | `node` | `7` | [`Builder::node`](crate::Builder::node) |
/// | `nodes` | `0..64`; with a store the default is all | [`Builder::nodes`](crate::Builder::nodes) |
/// | `namespace` | `orders` | [`Builder::namespace`](crate::Builder::namespace) |
/// | `tls` | `verify-full`, `libpq` | [`TlsMeaning`] |
/// | `password_file` | `/run/secrets/store-password` | The store's password, read for each connection |
/// | `term` | `30s` | [`Builder::term`](crate::Builder::term) |
/// | `rollback` | `continue`, `wait:100ms`, `fail`, `spare` | [`Rollback`] |
/// | `clock` | `tsc`, `ticker`, `awake`, `system` | [`clock`](crate::clock) |
/// | `spread` | `true`, `false` | [`Builder::spread`](crate::Builder::spread) |
/// | `above` | `392311864492347219` | [`Builder::above`](crate::Builder::above) |
/// | `max_lead` | `50ms` | [`Builder::max_lead`](crate::Builder::max_lead) |
/// | `max_wait` | `2s` | [`Builder::max_wait`](crate::Builder::max_wait) |
/// | `claim_timeout` | `1m` | [`Builder::claim_timeout`](crate::Builder::claim_timeout) |
///
/// A store or a node is required. A `Config` holds no connection, thread or node, so it can be
/// cloned, and used again after a fork. Its `Debug` form shows no password.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Config {
    layout: Option<(Layout, Origin)>,
    nodes: Option<(Nodes, Origin)>,
    store: Option<Place>,
    namespace: Option<String>,
    tls: Option<TlsMeaning>,
    password_file: Option<SecretFile>,
    term: Option<Duration>,
    rollback: Option<Rollback>,
    clock: Option<ClockKind>,
    spread: Option<bool>,
    above: Option<Id>,
    max_lead: Option<Duration>,
    max_wait: Option<Duration>,
    claim_timeout: Option<Duration>,
}

impl Config {
    /// No settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// The name of every setting.
    pub fn names() -> impl Iterator<Item = &'static str> {
        SETTINGS.iter().map(|setting| setting.name)
    }

    /// Sets the setting `name` from text, in place of any earlier value. Spaces, line ends and
    /// quotes around the text are ignored, except that a namespace in quotes is an error.
    ///
    /// ```
    /// use snowmint::Config;
    ///
    /// // These two beat their variables, and the other settings come from the environment.
    /// let config = Config::new().set("node", "7")?.set("max_lead", "50ms")?.or_env()?;
    /// assert_eq!(config.node(), Some(7));
    /// # Ok::<(), snowmint::ConfigError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no such setting, the text is empty or cannot be read, or both `node` and `nodes`
    /// are set this way. A store's URL is not checked until it is opened.
    pub fn set(mut self, name: &str, text: &str) -> Result<Self, ConfigError> {
        self.read(Setting::named(name)?, text, Origin::Program)?;
        Ok(self)
    }

    /// Sets the layout.
    pub fn with_layout(self, layout: Layout) -> Self {
        Self { layout: Some((layout, Origin::Program)), ..self }
    }

    /// Sets the store to a directory or a URL. Unlike [`set`](Self::set), it trims nothing from a
    /// path, which need not be UTF-8.
    pub fn with_store(self, place: impl AsRef<Path>) -> Self {
        Self { store: Some(Place::new(place.as_ref())), ..self }
    }

    /// Sets the namespace. Unlike [`set`](Self::set), it accepts quotes, as part of the name.
    pub fn with_namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: Some(namespace.into()), ..self }
    }

    /// Uses this store if neither a store nor a single node is set.
    ///
    /// Give a directory only in a program that never runs on two hosts. In a fleet, a forgotten
    /// variable would give each host a store of its own, where without this it is an error.
    pub fn or_store(self, place: impl AsRef<Path>) -> Self {
        if self.has_store() || self.node().is_some() { self } else { self.with_store(place) }
    }

    /// The layout that is set, or else [`Layout::CLASSIC`].
    pub fn layout(&self) -> Layout {
        self.layout.map_or(Layout::CLASSIC, |(layout, _)| layout)
    }

    /// The node, if `node` is set.
    pub fn node(&self) -> Option<u64> {
        if let Some((Nodes::One(node), _)) = self.nodes { Some(node) } else { None }
    }

    /// The range, if `nodes` is set.
    pub fn nodes(&self) -> Option<Range<u64>> {
        if let Some((Nodes::AnyOf(nodes), _)) = &self.nodes { Some(nodes.clone()) } else { None }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn spread(&self) -> bool {
        self.spread.unwrap_or(false)
    }

    /// The ID to stay above, if `above` is set.
    pub fn above(&self) -> Option<Id> {
        self.above
    }

    /// The namespace that is set, or else `"default"`.
    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }

    #[cfg(feature = "cli")]
    pub(crate) fn term(&self) -> Option<Duration> {
        self.term
    }

    /// Not part of the API. Whether a namespace is set.
    #[cfg(feature = "cli")]
    #[doc(hidden)]
    pub fn __has_namespace(&self) -> bool {
        self.namespace.is_some()
    }

    /// Not part of the API. The Python package refuses a snapshot whose copies would each have a
    /// directory of their own.
    #[doc(hidden)]
    pub fn __has_directory(&self) -> bool {
        self.store.as_ref().is_some_and(|place| store::is_directory(&place.0))
    }

    /// Whether a store is set.
    pub fn has_store(&self) -> bool {
        self.store.is_some()
    }

    /// The store, if one is set, for listing or repairing it. This does not connect yet.
    ///
    /// # Errors
    ///
    /// As [`store::open`].
    pub fn open_store(&self) -> Result<Option<Arc<dyn Store>>, ConfigError> {
        let (tls, file) =
            (self.tls.unwrap_or_default(), self.password_file.as_ref().map(|it| &*it.0));
        Ok(self.store.as_ref().map(|place| store::open_with(&place.0, tls, file)).transpose()?)
    }
}

#[derive(Clone, Debug)]
enum Nodes {
    One(u64),
    /// The range is not empty.
    AnyOf(Range<u64>),
}

impl Nodes {
    fn setting(&self) -> &'static str {
        match self {
            Self::One(_) => "node",
            Self::AnyOf(_) => "nodes",
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum ClockKind {
    Tsc,
    Ticker,
    Awake,
    System,
}

/// A store's directory, or its URL, which may hold a password.
#[derive(Clone)]
struct Place(PathBuf);

impl Place {
    /// A directory is made absolute at once. Otherwise a worker that changes its working directory
    /// and builds again would get a second store, and repeat the first one's IDs.
    fn new(place: &Path) -> Self {
        let absolute = store::is_directory(place).then(|| path::absolute(place).ok());
        // If that failed, the store meets the same error and reports it.
        Self(absolute.flatten().unwrap_or_else(|| place.into()))
    }
}

/// Each store knows how to show itself without its password.
impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match store::open(&self.0) {
            Ok(store) => store.fmt(f),
            Err(error) => error.fmt(f),
        }
    }
}

/// It prints without its path, for which someone may have given the password itself.
#[derive(Clone)]
struct SecretFile(PathBuf);

impl fmt::Debug for SecretFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
