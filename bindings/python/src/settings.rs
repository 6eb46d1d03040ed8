//! From keyword arguments to a `Config`.

use std::path::PathBuf;

use pyo3::{exceptions::PyTypeError, prelude::*, types::PyDict};
use snowmint::Config;

use crate::error;

/// A setting that is missing or `None` is taken from its variable.
pub fn read(keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Config> {
    let mut config = Config::new();
    for (name, value) in keywords.into_iter().flatten() {
        config = set(config, &name.extract::<String>()?, &value)?;
    }
    config.or_env().map_err(error::from_config)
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
    if name == "store" && value.hasattr("__fspath__")? {
        return Ok(config.with_store(value.extract::<PathBuf>()?));
    }
    let text = value.py().import("snowmint._settings")?.call_method1("as_text", (name, value))?;
    config.set(name, &text.extract::<String>()?).map_err(error::from_config)
}
