//! `snowmint.next_id`. It is compiled, so that it costs no more than a generator's method.
//! `snowmint._default` decides which generator it uses.

use std::{
    ptr,
    sync::atomic::{
        AtomicPtr,
        Ordering::{Acquire, Release},
    },
};

use pyo3::{prelude::*, types::PyDict};

use crate::{
    error,
    generator::Generator,
    settings::{self, Settings},
};

/// Another thread may still be using a generator that was replaced, so none is ever freed. Only
/// `configure` and tests replace it, and a closed one is small.
static DEFAULT: AtomicPtr<Py<Generator>> = AtomicPtr::new(ptr::null_mut());

/// Returns a new ID from the default generator, which the first call builds from the environment.
///
/// Raises ConfigError if neither a store nor a node is set, StoreError if the store grants no node,
/// and MintError as Generator.next_id does. After any of them, the next call tries again.
#[pyfunction]
pub fn next_id(py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
    // SAFETY: the pointer is null, or to a box that is never freed or written again.
    #[allow(unsafe_code, reason = "every call would otherwise take a lock")]
    let default = unsafe { DEFAULT.load(Acquire).as_ref() };
    Generator::next_id(default.ok_or_else(not_imported)?.bind(py))
}

#[cold]
fn not_imported() -> PyErr {
    error::bad_setting("the import of snowmint has not finished")
}

#[pyfunction]
pub fn set_default(generator: Py<Generator>) {
    DEFAULT.store(Box::into_raw(Box::new(generator)), Release);
}

/// A generator that reads the environment, and gets its node, at its first call.
#[pyfunction]
pub fn lazy_generator<'py>(keywords: &Bound<'py, PyDict>) -> PyResult<Bound<'py, Generator>> {
    let sets_claim_timeout = keywords.get_item("claim_timeout")?.is_some_and(|it| !it.is_none());
    let config = settings::read(Some(keywords))?;
    Generator::lazy(keywords.py(), Settings::Default { config, sets_claim_timeout })
}
