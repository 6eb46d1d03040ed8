//! The store that `--store` names, and the one used when it names none.

use std::{path::PathBuf, sync::Arc};

use snowmint::{
    Layout,
    store::{self, DirStore, Store},
};

use crate::{Result, layout::preset_name, settings};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    #[command(flatten)]
    pub place: Place,
    /// The pool of nodes within the store; IDs are unique only within one [default: default]
    #[arg(long, value_name = "S")]
    pub namespace: Option<String>,
}

impl Args {
    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }
}

#[derive(clap::Args)]
pub struct Place {
    /// Where nodes are leased: a directory, postgres://… or redis://… [env: SNOWMINT_STORE]
    #[arg(long, value_name = "DIR|URL")]
    store: Option<PathBuf>,
}

impl Place {
    /// The store that the flag or the variable names, if any.
    pub fn named(&self) -> Result<Option<Arc<dyn Store>>> {
        Ok(settings::store(self.store.clone())?.map(store::open).transpose()?)
    }

    pub fn named_or_local(&self, layout: &Layout) -> Result<Arc<dyn Store>> {
        self.named()?.map_or_else(|| local(layout), Ok)
    }
}

/// A directory for each layout, because a namespace records one.
fn local(layout: &Layout) -> Result<Arc<dyn Store>> {
    // Only Linux and its kin have a folder for state.
    let state = dirs::state_dir().or_else(dirs::data_local_dir);
    let state = state.ok_or("this user has no state folder; give --store or --node")?;
    // The text form can be too long for a name. Two layouts with one checksum get an error.
    let checksum = || format!("{:08x}", crc32fast::hash(layout.to_string().as_bytes()));
    let name = preset_name(layout).map_or_else(checksum, String::from);
    Ok(Arc::new(DirStore::new(state.join("snowmint").join(name))))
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
