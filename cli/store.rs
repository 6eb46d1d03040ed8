//! The flags that name a store.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use snowmint::{Config, store::Store};

use crate::{Result, report, settings};

pub const NO_STORE: &str = "no store is set; give SNOWMINT_STORE, or one of
  --store ./ids                             a directory, which covers one host
  --store postgres://ids@db.internal/shop   a server, which every host can share";

/// A store and a namespace in it.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    store: WithoutNamespace,
    /// The pool of nodes within the store; IDs are unique only within one
    /// [env: SNOWMINT_NAMESPACE] [default: default]
    #[arg(long, value_name = "S")]
    namespace: Option<String>,
}

impl Args {
    /// The flags, and the variables of those that are absent.
    pub fn add_to(&self, mut config: Config) -> Result<Config> {
        if let Some(namespace) = &self.namespace {
            config = config.set("namespace", namespace)?;
        }
        Ok(self.store.add_to(config)?.or_variables(["namespace"])?)
    }

    /// Only the meaning of TLS, which also holds for a second store.
    pub fn with_tls(&self, config: Config) -> Result<Config> {
        self.store.with_tls(config)
    }
}

/// A store alone.
#[derive(clap::Args)]
#[group(skip)]
pub struct WithoutNamespace {
    /// Where nodes are leased: a directory, or a postgres://, mysql://, redis:// or kubernetes:// URL [env: SNOWMINT_STORE]
    #[arg(long, value_name = "DIR|URL")]
    store: Option<PathBuf>,
    /// What sslmode=require means in the store's URL: verify-full checks the server's certificate,
    /// and libpq does as psql does [env: SNOWMINT_TLS] [default: verify-full]
    #[arg(long, value_name = "MEANING", value_parser = settings::checked("tls"))]
    tls: Option<String>,
    /// A file that holds the store's password, which is read for each connection
    /// [env: SNOWMINT_PASSWORD_FILE]
    // clap's errors quote the value, and someone may give the password itself. So clap checks nothing.
    #[arg(long, value_name = "FILE", allow_hyphen_values = true)]
    password_file: Option<String>,
}

impl WithoutNamespace {
    /// The flags, and the variables of those that are absent.
    pub fn add_to(&self, mut config: Config) -> Result<Config> {
        if let Some(place) = &self.store {
            config = set(config, place)?;
        }
        if let Some(file) = &self.password_file {
            config = config.set("password_file", file)?;
        }
        Ok(self.with_tls(config)?.or_variables(["store", "password_file"])?)
    }

    fn with_tls(&self, mut config: Config) -> Result<Config> {
        if let Some(meaning) = &self.tls {
            config = config.set("tls", meaning)?;
        }
        Ok(config.or_variables(["tls"])?)
    }
}

/// Reads a flag's store as its variable is read. A path that is not UTF-8 can only be taken as it is.
pub fn set(config: Config, place: &Path) -> Result<Config> {
    Ok(match place.to_str() {
        Some(text) => config.set("store", text)?,
        None => config.with_store(place),
    })
}

pub fn open(config: &Config) -> Result<Arc<dyn Store>> {
    Ok(config.open_store()?.ok_or(NO_STORE)?)
}

/// Call this before anything that makes the namespace if it is missing. A second namespace has the
/// same nodes as the first, so beside others one is made only if it is asked for by name.
pub fn check_new_namespace(config: &Config) -> Result {
    let Some(store) = config.open_store()? else { return Ok(()) };
    let namespace = config.namespace();
    // Listing namespaces can be slow or forbidden, and any real fault shows at the next call.
    let is_new = matches!(store.layout_of(namespace), Ok(None));
    let others = if is_new { store.namespaces().unwrap_or_default() } else { Vec::new() };
    // Another process may have made it between the two calls.
    if others.is_empty() || others.iter().any(|other| other == namespace) {
        return Ok(());
    }
    if !config.__has_namespace() {
        return Err(format!(
            "no namespace is set, and this store has {others:?}; IDs are unique only within one, so \
             give --namespace with one of those, or `--namespace default` to start another"
        )
        .into());
    }
    report(format_args!(
        "warning: the namespace {namespace:?} is new, beside {others:?}; IDs are unique only within one"
    ));
    Ok(())
}
