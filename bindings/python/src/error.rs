//! Turns the crate's errors into the exceptions of `snowmint._errors`.

use std::fmt::Display;

use pyo3::{exceptions::PyMemoryError, prelude::*};
use snowmint::{
    BackfillError, BuildError, ConfigError, MintError,
    store::{StoreError, StoreErrorKind},
};

use crate::python;

fn raise(class: &str, message: impl Display) -> PyErr {
    Python::attach(|py| {
        let exception = python::call(py, "snowmint._errors", class, (message.to_string(),));
        exception.map_or_else(|failure| failure, PyErr::from_value)
    })
}

pub fn invalid_id(problem: impl Display) -> PyErr {
    raise("InvalidIdError", problem)
}

pub fn bad_setting(problem: impl Display) -> PyErr {
    raise("ConfigError", problem)
}

pub fn forked(problem: impl Display) -> PyErr {
    raise("ForkError", problem)
}

pub fn from_store(error: StoreError) -> PyErr {
    match error.kind() {
        StoreErrorKind::Config | StoreErrorKind::LayoutMismatch => bad_setting(error),
        _ => raise("StoreError", error),
    }
}

pub fn from_config(error: ConfigError) -> PyErr {
    match error {
        ConfigError::Build(BuildError::Store(error)) => from_store(error),
        ConfigError::Build(BuildError::ParentsNode { .. }) => forked(error),
        ConfigError::Build(BuildError::FloorAhead { from_above: false, .. }) => {
            raise("StoreError", error)
        }
        _ => bad_setting(error),
    }
}

pub fn from_backfill(error: BackfillError) -> PyErr {
    match error {
        BackfillError::OutOfMemory => PyMemoryError::new_err(()),
        BackfillError::TickFull { .. } => raise("MintError", error),
        _ => bad_setting(error),
    }
}

/// A `cause` takes the place of the error's own text.
pub fn from_mint(error: MintError, cause: Option<String>) -> PyErr {
    let class = match error {
        MintError::Closed => "ClosedError",
        MintError::Forked => "ForkError",
        _ => "MintError",
    };
    let exception = raise(class, cause.unwrap_or_else(|| error.to_string()));
    let seconds = error.retry_after().map(|wait| wait.as_secs_f64());
    Python::attach(|py| exception.value(py).setattr("retry_after", seconds).err())
        .unwrap_or(exception)
}

/// Whether it is a `SnowmintError`, and not an exception from a signal handler.
pub fn is_ours(py: Python<'_>, error: &PyErr) -> PyResult<bool> {
    Ok(error.is_instance(py, &python::attribute(py, "snowmint._errors", "SnowmintError")?))
}
