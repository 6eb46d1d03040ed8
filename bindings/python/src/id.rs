//! IDs as Python's `int`, and their text forms.

use pyo3::{
    exceptions::PyTypeError,
    prelude::*,
    types::{PyBool, PyFloat, PyInt, PyString, PyTuple},
};
use snowmint::{Id, IdError};

use crate::{error, python};

/// Takes an `int` or anything that stands for one, such as NumPy's integers, but not a `bool`.
pub fn whole_number<'py>(value: &Bound<'py, PyAny>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    if value.is_exact_instance_of::<PyInt>() {
        return Ok(value.clone());
    }
    match value.get_type().getattr_opt("__index__")? {
        Some(index) if !value.is_instance_of::<PyBool>() => {
            python::apply(&index, &PyTuple::new(value.py(), [value])?)
        }
        _ => {
            let found = value.get_type().name()?;
            Err(PyTypeError::new_err(format!("{name} must be an int, not {found}")))
        }
    }
}

pub fn from_int(value: &Bound<'_, PyAny>) -> PyResult<Id> {
    if value.is_instance_of::<PyFloat>() {
        return Err(PyTypeError::new_err("an ID must be an int; a float loses its last digits"));
    }
    if value.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err("an ID must be an int; read a str with from_decimal"));
    }
    let number = whole_number(value, "an ID")?;
    let id = match number.extract::<i64>() {
        Ok(number) => number.try_into(),
        Err(_) if number.lt(0)? => Err(IdError::Negative),
        Err(_) => Err(IdError::TooLarge),
    };
    id.map_err(error::invalid_id)
}

pub fn to_int(py: Python<'_>, read: Result<Id, IdError>) -> PyResult<Bound<'_, PyAny>> {
    python::int(py, read.map_err(error::invalid_id)?.get())
}

/// Reads a decimal ID. Like the other readers, it ignores spaces and quotes around the text, and
/// raises InvalidIdError if the rest is not an ID.
#[pyfunction]
pub fn from_decimal<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    to_int(py, text.parse())
}

/// Writes an ID as 13 characters of Crockford's base32, in upper case.
#[pyfunction]
pub fn to_base32<'py>(id: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
    PyString::from_bytes(id.py(), from_int(id)?.to_base32().as_bytes())
}

/// Reads the text of to_base32, in either case.
#[pyfunction]
pub fn from_base32<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    to_int(py, Id::from_base32(text))
}

/// Writes an ID as 11 characters of 0-9, A-Z and a-z. Case matters.
#[pyfunction]
pub fn to_base62<'py>(id: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
    PyString::from_bytes(id.py(), from_int(id)?.to_base62().as_bytes())
}

/// Reads the text of to_base62.
#[pyfunction]
pub fn from_base62<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    to_int(py, Id::from_base62(text))
}

/// Writes an ID as 16 hex digits, in lower case.
#[pyfunction]
pub fn to_hex<'py>(id: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
    PyString::from_bytes(id.py(), from_int(id)?.to_hex().as_bytes())
}

/// Reads the text of to_hex, in either case.
#[pyfunction]
pub fn from_hex<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    to_int(py, Id::from_hex(text))
}
