//! `snowmint.Mask`.

use pyo3::prelude::*;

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
    fn hide(&self, id: &Bound<'_, PyAny>) -> PyResult<String> {
        Ok(self.0.hide(id::from_int(id)?).to_string())
    }

    /// Returns the ID that hide was given. Raises InvalidIdError for a text that hide never writes.
    fn reveal(&self, text: &str) -> PyResult<i64> {
        Ok(self.0.reveal(text.parse().map_err(error::invalid_id)?).into())
    }
}
