//! Why a [`Config`](super::Config) could not be read or built.

use std::{error::Error, fmt};

use crate::{BuildError, store::StoreError};

/// A setting is wrong, or the generator could not be built. The message never has a password.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ConfigError {
    /// A setting is unknown, missing or has a value that cannot be used.
    #[non_exhaustive]
    Setting {
        /// The setting, such as `term`, or the variable that it came from, such as `SNOWMINT_TERM`.
        name: String,
        /// What is wrong and what to do. It names the setting too.
        message: String,
    },
    /// The store could not be opened, or the builder refused the settings.
    Build(BuildError),
}

impl ConfigError {
    pub(crate) fn setting(name: &str, message: impl Into<String>) -> Self {
        Self::Setting { name: name.into(), message: message.into() }
    }

    /// For a `problem` whose text does not name the setting.
    pub(crate) fn bad_value(name: &str, problem: impl fmt::Display) -> Self {
        Self::setting(name, format!("{name}: {problem}"))
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Setting { message, .. } => f.write_str(message),
            Self::Build(error) => error.fmt(f),
        }
    }
}

impl Error for ConfigError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        if let Self::Build(error) = self { error.source() } else { None }
    }
}

impl From<BuildError> for ConfigError {
    fn from(error: BuildError) -> Self {
        Self::Build(error)
    }
}

impl From<StoreError> for ConfigError {
    fn from(error: StoreError) -> Self {
        Self::Build(error.into())
    }
}
