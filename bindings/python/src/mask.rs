//! `snowmint.Mask`.

use std::io::Write;

use pyo3::{prelude::*, types::PyString};

use crate::{error, id};

/// Turns IDs into texts that look random, and back. The key is 32 secret, random bytes.
///
/// A mask is neither access control nor a signature. Every well-formed text reveals to some ID, so
/// a made-up text or a wrong key gives a wrong ID and no error.
#[pyclass(frozen, module = "snowmint")]
pub struct Mask(snowmint::Mask);

#[pymethods]
impl Mask {
    #[new]
    fn new(key: &[u8]) -> PyResult<Self> {
        let key = key.try_into().map_err(|_| {
            error::bad_setting(format_args!("a mask's key must be 32 bytes, not {}", key.len()))
        })?;
        Ok(Self(snowmint::Mask::new(key)))
    }

    /// Returns 13 characters that show neither the ID's time nor its order.
    fn hide<'py>(&self, id: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyString>> {
        // A `String` would abort the process if memory ran out.
        let mut text = [0; 13];
        write!(&mut text[..], "{}", self.0.hide(id::from_int(id)?))?;
        PyString::from_bytes(id.py(), &text)
    }

    /// Returns the ID that hide was given. Raises InvalidIdError for a text that hide never writes.
    fn reveal<'py>(&self, py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
        id::to_int(py, text.parse().map(|masked| self.0.reveal(masked)))
    }
}
