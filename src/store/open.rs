//! Turns a directory's path or a server's URL into a store.

use std::{
    path::{Component, Path},
    sync::Arc,
};

use super::{DirStore, Store, StoreError, TlsMeaning};
use crate::id::trim::{QUOTES, unpadded, unwrapped};

/// Each feature that adds a store, and the schemes of its URLs.
const SCHEMES: &[(&str, &[&str])] = &[
    ("kubernetes", &["kubernetes"]),
    ("mysql", &["mysql", "mariadb"]),
    ("postgres", &["postgres", "postgresql"]),
    ("redis", REDIS_SCHEMES),
];

pub(super) const REDIS_SCHEMES: &[&str] = &[
    "redis",
    "rediss",
    "redis+sentinel",
    "rediss+sentinel",
    "valkey",
    "valkeys",
    "unix",
    "redis+unix",
];

/// What a template writes for a value that is missing.
const MISSING_VALUES: [&str; 4] = ["nil", "none", "null", "undefined"];

/// Whether [`open`] takes `place` for a directory, and not for a server's address or a slip.
pub(crate) fn is_directory(place: &Path) -> bool {
    let text = &*place.to_string_lossy();
    if is_wrapped(text) {
        return false;
    }
    let Some(Component::Normal(first)) = place.components().next() else { return true };
    !(is_like_an_address(text, &first.to_string_lossy()) || is_unexpanded(text))
}

/// With its quotes or its line end, a path would silently name a second store.
fn is_wrapped(text: &str) -> bool {
    text != unpadded(text) || text.starts_with(QUOTES) || text.ends_with(QUOTES)
}

/// `first` is the text's first component as a path.
fn is_like_an_address(text: &str, first: &str) -> bool {
    // As in `postgres//db`, `postgres;//db`, and a host that is named `redis`.
    let start = text.split_once("//").map_or(text, |(start, _)| start.trim_end_matches(';'));
    let is_host =
        first.trim_start_matches('.').contains('.') || first.eq_ignore_ascii_case("localhost");
    is_host
        || feature_for(start).is_some()
        || first.contains([':', '=', '@'])
        || text.contains("://")
}

/// Only a shell expands `~`, `$HOME` and `%HOME%`. Kubernetes and files of variables pass them on as
/// written, as they do a template's `{{ store }}`.
fn is_unexpanded(text: &str) -> bool {
    text.starts_with(['~', '$', '%', '{', '<'])
        || MISSING_VALUES.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// SQLAlchemy writes its driver after the scheme, as in `postgresql+psycopg://`. Any other ending
/// stays, because one such as `+ssh` or `+srv` would mean another way to the server.
pub(super) fn without_driver(scheme: &str) -> &str {
    const DRIVERS: &str = "aiomysql asyncmy asyncpg cymysql mariadbconnector mysqlconnector mysqldb \
        pg8000 psycopg psycopg2 psycopg2cffi psycopg_async pymysql";
    let is_driver = |name: &str| DRIVERS.split(' ').any(|known| known.eq_ignore_ascii_case(name));
    scheme.split_once('+').filter(|(_, end)| is_driver(end)).map_or(scheme, |(start, _)| start)
}

/// The feature whose store has URLs with this scheme.
fn feature_for(scheme: &str) -> Option<&'static str> {
    let scheme = without_driver(scheme);
    let has_it = |schemes: &[&str]| schemes.iter().any(|known| known.eq_ignore_ascii_case(scheme));
    SCHEMES.iter().find(|(_, schemes)| has_it(schemes)).map(|(feature, _)| *feature)
}

/// The store at `place`: a directory, or the URL of any store whose feature is on. It does not
/// connect yet. So one program can use a directory in development and a database in production.
///
/// ```
/// use snowmint::{Generator, Layout, store};
///
/// # let directory = tempfile::tempdir()?;
/// # let place = directory.path();
/// let store = store::open(place)?; // "/var/lib/orders/ids", or "postgres://db.internal/shop"
/// let ids = Generator::builder(Layout::CLASSIC).nodes(..).store(store).build()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
///
/// If the URL cannot be used, or its store's feature is off. What looks like a mistyped URL, a
/// host's name or a variable that was not expanded is an error too, and so is a path with a quote or a
/// space at one end. As a directory it would be another store for each host or working directory. If
/// a directory does have such a name, write it as `./NAME/`.
pub fn open(place: impl AsRef<Path>) -> Result<Arc<dyn Store>, StoreError> {
    open_with(place.as_ref(), TlsMeaning::default(), None)
}

/// As [`open`], with a meaning for the URL's `sslmode`, and a file to read the password from. A store
/// that has no use for one of them ignores it.
#[allow(unused_variables, reason = "only a server's store has TLS")]
pub(crate) fn open_with(
    place: &Path,
    tls: TlsMeaning,
    password_file: Option<&Path>,
) -> Result<Arc<dyn Store>, StoreError> {
    if is_directory(place) {
        return Ok(Arc::new(DirStore::new(place)));
    }
    let text = place.to_string_lossy();
    let url = unwrapped(&text);
    // No message quotes `place`, which may hold a password.
    let message = match url.split_once("://").and_then(|(scheme, _)| feature_for(scheme)) {
        #[cfg(feature = "kubernetes-any-version")]
        Some("kubernetes") => return Ok(Arc::new(super::KubernetesStore::new(url)?)),
        #[cfg(feature = "mysql")]
        Some("mysql") => return Ok(Arc::new(super::MySqlStore::new(url)?.with(tls, password_file))),
        #[cfg(feature = "postgres")]
        Some("postgres") => return Ok(Arc::new(super::PostgresStore::new(url)?.with(tls, password_file))),
        #[cfg(feature = "redis")]
        Some("redis") => return Ok(Arc::new(super::RedisStore::new(url)?.with(tls, password_file))),
        Some(feature) => {
            format!("this store needs snowmint's feature `{feature}`; turn it on in Cargo.toml")
        }
        None if is_unexpanded(url) => {
            "the store is a ~, a variable or a template that was not expanded; write it in full, or if that is the directory's name, start it with ./".into()
        }
        None if is_wrapped(&text) => {
            "the store has a quote, a space or a line end at one end; remove that, or if it is part of the directory's name, start it with ./ and end it with /".into()
        }
        None => {
            let starts = SCHEMES.iter().map(|(_, schemes)| format!("{}://", schemes[0]));
            format!(
                "the store looks like a server's address, but not one that starts with {}; if it is a directory, start it with ./",
                starts.collect::<Vec<_>>().join(" or ")
            )
        }
    };
    Err(StoreError::config(message))
}
