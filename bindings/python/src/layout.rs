//! A layout in plain numbers. `snowmint.Layout` wraps it, and adds datetimes.

use std::{
    ops::Bound::{Excluded, Included, Unbounded},
    time::{Duration, UNIX_EPOCH},
};

use pyo3::{prelude::*, types::PyDict};
use snowmint::{Config, Layout};

use crate::{error, id};

#[pyclass(frozen, module = "snowmint._native")]
pub struct RawLayout(Layout);

#[pymethods]
impl RawLayout {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        Ok(Self(Config::new().set("layout", text).map_err(error::from_config)?.layout()))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    /// The fields of `snowmint.Parts`.
    fn decode<'py>(&self, id: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyDict>> {
        let parts = self.0.decode(id::from_int(id)?).map_err(error::invalid_id)?;
        let (fields, node_parts) = (PyDict::new(id.py()), PyDict::new(id.py()));
        for (name, _) in self.0.fields() {
            if let Some(value) = parts.node_part(name) {
                node_parts.set_item(name, value)?;
            }
        }
        fields.set_item("unix_ms", parts.unix_ms())?;
        fields.set_item("node", parts.node())?;
        fields.set_item("node_parts", node_parts)?;
        fields.set_item("sequence", parts.sequence())?;
        fields.set_item("spare", parts.spare())?;
        Ok(fields)
    }

    /// The times are in microseconds since 1970.
    fn bounds(&self, start: Option<u64>, end: Option<u64>) -> Option<(i64, i64)> {
        let time = |micros| UNIX_EPOCH + Duration::from_micros(micros);
        let start = start.map(time).map_or(Unbounded, Included);
        let end = end.map(time).map_or(Unbounded, Excluded);
        let (first, last) = self.0.bounds((start, end))?.into_inner();
        Some((first.into(), last.into()))
    }
}
