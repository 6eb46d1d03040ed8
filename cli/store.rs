//! The flags that name a store, and the store that is used when they name none.

use std::{
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use snowmint::{Config, Layout, store::Store};

use crate::{Result, layout::preset_name, report, settings};

/// A store and a namespace in it.
#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    pub place: Place,
    /// The pool of nodes within the store; IDs are unique only within one
    /// [env: SNOWMINT_NAMESPACE] [default: default]
    #[arg(long, value_name = "S")]
    namespace: Option<String>,
}

impl Args {
    /// The flags, and the variables of those that are absent.
    pub fn add_to(&self, mut config: Config) -> Result<Config> {
        if let Some(namespace) = &self.namespace {
            config = config.with_namespace(namespace);
        }
        Ok(self.place.add_to(config)?.or_variables(["namespace"])?)
    }

    /// Release 0.1.0 took a name such as `~/ids` or `$IDS` for a directory, and scripts may rely on
    /// that. So its commands, `mint` and `nodes`, only warn of one.
    pub fn accept_doubtful_directory(&mut self) {
        let named =
            self.place.store.clone().or_else(|| Some(env::var_os("SNOWMINT_STORE")?.into()));
        if let Some(place) = named
            && !place.to_string_lossy().contains([':', '=', '@'])
            && let Err(error) = snowmint::store::open(&place)
        {
            report(format_args!("warning: {error}"));
            self.place.store = Some(Path::new(".").join(place));
        }
    }
}

/// A store alone.
#[derive(clap::Args)]
#[group(skip)]
pub struct Place {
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

impl Place {
    /// The flags, and the variables of those that are absent.
    pub fn add_to(&self, mut config: Config) -> Result<Config> {
        if let Some(place) = &self.store {
            config = config.with_store(place);
        }
        if let Some(file) = &self.password_file {
            config = config.set("password_file", file)?;
        }
        Ok(self.with_tls(config)?.or_variables(["store", "password_file"])?)
    }

    pub fn with_tls(&self, mut config: Config) -> Result<Config> {
        if let Some(meaning) = &self.tls {
            config = config.set("tls", meaning)?;
        }
        Ok(config.or_variables(["tls"])?)
    }
}

/// The store that `config` names, or else the default one.
pub fn named_or_local(config: &Config) -> Result<Arc<dyn Store>> {
    match config.open_store()? {
        Some(store) => Ok(store),
        None => Ok(snowmint::store::open(local(&config.layout())?)?),
    }
}

/// The default store. There is a directory for each layout, because a namespace records one.
pub fn local(layout: &Layout) -> Result<PathBuf> {
    // Only Linux and its kin have a folder for state.
    let state = dirs::state_dir().or_else(dirs::data_local_dir);
    let state = state.ok_or("this user has no state folder; give --store or --node")?;
    // The text form can be too long for a name. Two layouts with one checksum get an error.
    let checksum = || format!("{:08x}", crc32fast::hash(layout.to_string().as_bytes()));
    let name = preset_name(layout).map_or_else(checksum, String::from);
    Ok(state.join("snowmint").join(name))
}

/// The warning to give if a generator is about to make `namespace` in a store that has others. A
/// forgotten `--namespace` would otherwise repeat a service's IDs in silence.
pub fn new_namespace_warning(store: &dyn Store, namespace: &str) -> Option<String> {
    // Listing namespaces can be slow or forbidden, and any real fault shows when the node is claimed.
    store.list(namespace).ok().filter(Vec::is_empty)?;
    let others = store.namespaces().ok()?;
    let is_new = !others.is_empty() && !others.iter().any(|other| other == namespace.trim());
    is_new.then(|| {
        format!(
            "warning: made the namespace {namespace:?} beside {others:?}; IDs are unique only within one, \
             so give --namespace if these IDs must differ from another's"
        )
    })
}
