//! A layout in plain numbers. `snowmint.Layout` wraps it, and adds datetimes.

use std::{
    ops::Bound::{Excluded, Included, Unbounded},
    time::{Duration, UNIX_EPOCH},
};

use pyo3::{prelude::*, types::PyList};
use snowmint::{Config, Id, Layout};

use crate::{error, id, python};

#[pyclass(frozen, module = "snowmint._native")]
pub struct RawLayout(pub Layout);

#[pymethods]
impl RawLayout {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        Ok(Self(Config::new().set("layout", text).map_err(error::from_config)?.layout()))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    /// Its epoch and its expiry, in milliseconds since 1970.
    fn epoch_and_expiry_ms(&self) -> (u64, u64) {
        (self.0.epoch_unix_ms(), self.0.expiry_unix_ms())
    }

    fn node_part_names(&self) -> PyResult<Vec<&str>> {
        let parts = self.0.decode(Id::default()).map_err(error::invalid_id)?;
        let names = self.0.fields().map(|(name, _)| name);
        Ok(names.filter(|name| parts.node_part(name).is_some()).collect())
    }

    /// The time, the node, the sequence, the spare bits, and then each part of the node.
    fn decode<'py>(&self, id: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let parts = self.0.decode(id::from_int(id)?).map_err(error::invalid_id)?;
        let node_parts = self.0.fields().filter_map(|(name, _)| parts.node_part(name));
        let fields = [parts.unix_ms(), parts.node(), parts.sequence(), parts.spare()];
        python::ints(id.py(), fields.into_iter().chain(node_parts))
    }

    /// The first ID and the last, or none. The times are in microseconds since 1970.
    fn bounds<'py>(
        &self,
        py: Python<'py>,
        start: Option<u64>,
        end: Option<u64>,
    ) -> PyResult<Bound<'py, PyList>> {
        let time = |micros| UNIX_EPOCH + Duration::from_micros(micros);
        let start = start.map(time).map_or(Unbounded, Included);
        let end = end.map(time).map_or(Unbounded, Excluded);
        let ends = self.0.bounds((start, end)).map(|ids| [ids.start().get(), ids.end().get()]);
        python::ints(py, ends.into_iter().flatten())
    }
}
