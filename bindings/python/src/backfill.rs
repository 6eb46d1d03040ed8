//! A backfill in plain numbers. `snowmint.Backfill` wraps it, and adds datetimes.

use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use snowmint::Backfill;

use crate::{error, id, layout::RawLayout, python};

#[pyclass(frozen, module = "snowmint._native")]
pub struct RawBackfill(Mutex<Backfill>);

#[pymethods]
impl RawBackfill {
    #[new]
    fn new(layout: &RawLayout, start: u64, stop: u64) -> PyResult<Self> {
        Ok(Self(Backfill::new(layout.0, start..stop).map_err(error::from_backfill)?.into()))
    }

    fn id_at<'py>(&self, py: Python<'py>, unix_ms: u64) -> PyResult<Bound<'py, PyAny>> {
        let id = self.lock().id_at_unix_ms(unix_ms);
        python::int(py, id.map_err(error::from_backfill)?.get())
    }

    fn exclude(&self, id: &Bound<'_, PyAny>) -> PyResult<()> {
        let id = id::from_int(id)?;
        self.lock().exclude([id]);
        Ok(())
    }
}

impl RawBackfill {
    fn lock(&self) -> MutexGuard<'_, Backfill> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
