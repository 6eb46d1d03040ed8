//! From keyword arguments to a `Config`.

use std::{env, path::PathBuf};

use pyo3::{exceptions::PyTypeError, prelude::*, types::PyDict};
use snowmint::{Config, ConfigError};

use crate::{error, python};

/// The default generator claims during a request, and gunicorn kills a worker whose request takes 30 s.
const DEFAULT_CLAIM_TIMEOUT: &str = "20s";

/// What the program has set, and for which kind of generator.
pub enum Settings {
    Own(Config),
    Default { config: Config, sets_claim_timeout: bool },
}

impl Settings {
    pub fn is_default(&self) -> bool {
        matches!(self, Self::Default { .. })
    }

    /// Takes each missing setting from its variable.
    pub fn with_environment(&self) -> Result<Config, ConfigError> {
        match self {
            Self::Default { config, sets_claim_timeout: false }
                if env::var_os("SNOWMINT_CLAIM_TIMEOUT").is_none() =>
            {
                config.clone().or_env()?.set("claim_timeout", DEFAULT_CLAIM_TIMEOUT)
            }
            Self::Own(config) | Self::Default { config, .. } => config.clone().or_env(),
        }
    }
}

/// A keyword that is `None` sets nothing.
pub fn read(keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Config> {
    let mut config = Config::new();
    for (name, value) in keywords.into_iter().flatten() {
        config = set(config, &name.extract::<String>()?, &value)?;
    }
    Ok(config)
}

fn set(config: Config, name: &str, value: &Bound<'_, PyAny>) -> PyResult<Config> {
    if !Config::names().any(|known| known == name) {
        let names = Config::names().collect::<Vec<_>>().join(", ");
        return Err(PyTypeError::new_err(format!(
            "there is no setting {name:?}; there are {names}"
        )));
    }
    if value.is_none() {
        return Ok(config);
    }
    let text = python::call(value.py(), "snowmint._settings", "as_text", (name, value))?;
    // A path is taken as it is, while a text may have spaces or quotes around it.
    if name == "store" && value.get_type().hasattr("__fspath__")? {
        return Ok(config.with_store(text.extract::<PathBuf>()?));
    }
    config.set(name, text.extract()?).map_err(error::from_config)
}
