//! One call of `next_id_async`, which `snowmint._asyncio` takes forward between sleeps.

use std::ops::ControlFlow::{Break, Continue};

use pyo3::prelude::*;

use crate::{generator::Generator, python, wait::Wait};

#[pyclass(module = "snowmint._native")]
pub struct AsyncCall(Wait);

#[pymethods]
impl AsyncCall {
    #[new]
    fn new() -> Self {
        Self(Wait::default())
    }

    /// Returns an ID, or the seconds to wait as a float. It never blocks.
    fn step<'py>(&mut self, generator: &Bound<'py, Generator>) -> PyResult<Bound<'py, PyAny>> {
        match self.0.try_id(&generator.get().0, generator)? {
            Break(id) => python::int(generator.py(), id.get()),
            Continue(nap) => Ok(nap.as_secs_f64().into_pyobject(generator.py())?.into_any()),
        }
    }
}
