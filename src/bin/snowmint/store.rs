//! The store that `--store` names, and the one used when it names none.

use std::path::{Component, Path, PathBuf};

use snowmint::{
    Builder, Layout,
    store::{DirStore, NodeRecord, PostgresStore, RedisStore, Store, StoreError},
};

use crate::{Result, layout::preset_name, settings};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Where nodes are leased: a directory, postgres://… or redis://… [env: SNOWMINT_STORE]
    #[arg(long, value_name = "DIR|URL")]
    store: Option<PathBuf>,
    /// The pool of nodes within the store; IDs are unique only within one [default: default]
    #[arg(long, value_name = "S")]
    pub namespace: Option<String>,
}

impl Args {
    /// The store that the flag or the variable names, if any.
    pub fn named(&self) -> Result<Option<AnyStore>> {
        settings::store(self.store.clone())?.map(|place| AnyStore::at(&place)).transpose()
    }

    pub fn named_or_local(&self, layout: &Layout) -> Result<AnyStore> {
        self.named()?.map_or_else(|| AnyStore::local(layout), Ok)
    }
}

pub enum AnyStore {
    Dir(DirStore),
    Postgres(PostgresStore),
    Redis(RedisStore),
}

impl AnyStore {
    /// A mistyped URL must not become a directory: that would cover one host, silently, and put
    /// the password in a path. No message here quotes `place`, for the password's sake.
    fn at(place: &Path) -> Result<Self> {
        let Some(Component::Normal(first)) = place.components().next() else {
            return Ok(Self::Dir(DirStore::new(place)));
        };
        let text = place.to_string_lossy();
        let url = settings::bare(&text);
        match url.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase()).as_deref() {
            Some("postgres" | "postgresql") => Ok(Self::Postgres(PostgresStore::new(url)?)),
            Some("redis" | "rediss") => Ok(Self::Redis(RedisStore::new(url)?)),
            None if !first.to_string_lossy().contains([':', '=', '@']) => {
                Ok(Self::Dir(DirStore::new(place)))
            }
            _ => Err("the store looks like a server's address, but not one that starts with postgres://, \
                postgresql://, redis:// or rediss://; if it is a directory, start it with ./"
                .into()),
        }
    }

    /// A directory for each layout, because a namespace records one.
    fn local(layout: &Layout) -> Result<Self> {
        // Only Linux and its kin have a folder for state.
        let state = dirs::state_dir().or_else(dirs::data_local_dir);
        let state = state.ok_or("this user has no state folder; give --store or --node")?;
        // The text form can be too long for a name. Two layouts with one checksum get an error.
        let checksum = || format!("{:08x}", crc32fast::hash(layout.to_string().as_bytes()));
        let name = preset_name(layout).map_or_else(checksum, String::from);
        Ok(Self::Dir(DirStore::new(state.join("snowmint").join(name))))
    }

    pub fn attach_to(self, builder: Builder) -> Builder {
        match self {
            Self::Dir(store) => builder.store(store),
            Self::Postgres(store) => builder.store(store),
            Self::Redis(store) => builder.store(store),
        }
    }

    pub fn list(&self, namespace: &str) -> std::result::Result<Vec<NodeRecord>, StoreError> {
        match self {
            Self::Dir(store) => store.list(namespace),
            Self::Postgres(store) => store.list(namespace),
            Self::Redis(store) => store.list(namespace),
        }
    }
}
