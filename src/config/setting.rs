//! The table of settings. A new one needs a row here, a field of [`Config`], and its use in `build.rs`.

use super::{Config, ConfigError, Place, text};
use crate::id::unwrapped;

/// Every variable's name starts with this.
pub(super) const PREFIX: &str = "SNOWMINT_";

pub(crate) struct Setting {
    pub(crate) name: &'static str,
    pub(super) is_set: fn(&Config) -> bool,
    /// The error need not name the setting.
    pub(super) assign: fn(&mut Config, &str, Origin) -> Result<(), String>,
}

/// The setting of a field, whose value `read` makes from text that has no padding.
macro_rules! field {
    ($name:ident, $read:expr) => {
        Setting {
            name: stringify!($name),
            is_set: |config| config.$name.is_some(),
            assign: |config, text, _| {
                $read(unwrapped(text)).map(|value| config.$name = Some(value))
            },
        }
    };
}

/// In the order in which the variables are read. An error about a node needs the layout.
pub(super) static SETTINGS: &[Setting] = &[
    Setting { name: "layout", is_set: |config| config.layout.is_some(), assign: text::layout },
    Setting { name: "node", is_set: |config| config.nodes.is_some(), assign: text::node },
    Setting { name: "nodes", is_set: |config| config.nodes.is_some(), assign: text::nodes },
    field!(store, |text: &str| Ok(Place::new(text.as_ref()))),
    Setting { name: "namespace", is_set: |it| it.namespace.is_some(), assign: text::namespace },
    field!(tls, text::parse),
    field!(password_file, text::file),
    field!(term, text::duration),
    field!(rollback, text::rollback),
    field!(clock, text::clock),
    field!(spread, text::switch),
    field!(above, text::parse),
    field!(max_lead, text::duration),
    field!(max_wait, text::duration),
    field!(claim_timeout, text::duration),
];

impl Setting {
    /// Ignores case, and takes `-` for `_`.
    pub(crate) fn named(name: &str) -> Result<&'static Self, ConfigError> {
        let wanted = name.trim().to_ascii_lowercase().replace('-', "_");
        SETTINGS.iter().find(|setting| setting.name == wanted).ok_or_else(|| {
            let names = Vec::from_iter(Config::names()).join(", ");
            ConfigError::setting(name, format!("there is no setting {name:?}; there are {names}"))
        })
    }

    /// Whether its value is a name or a place, which may look like a number or a URL.
    pub(crate) fn is_free_text(&self) -> bool {
        ["store", "namespace", "password_file"].contains(&self.name)
    }

    pub(super) fn variable(&self) -> String {
        Origin::Variable.name_of(self.name)
    }
}

/// Where a value came from, which decides how an error names its setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// The program gave it: from a flag, a keyword or a file.
    Program,
    Variable,
}

impl Origin {
    pub(super) fn name_of(self, setting: &str) -> String {
        match self {
            Self::Program => setting.into(),
            Self::Variable => format!("{PREFIX}{}", setting.to_ascii_uppercase()),
        }
    }
}
