//! `snowmint.Generator`.

use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::{PyDict, PyTuple},
};
use snowmint::Id;

use crate::{
    error,
    id::whole_number,
    job::Job,
    per_process::{PerProcess, is_inherited},
    settings,
};

/// The most IDs in one `take`. A list of this many takes about 400 MB.
const MAX_TAKE: usize = 10_000_000;

/// Mints IDs. Make one for the process, and share it between threads.
///
/// Each keyword is a setting. One that is left out, or is None, comes from its variable, such as
/// SNOWMINT_STORE. You must set a store or a node. With a store, the call waits until a node is
/// granted, and a forked worker leases a node of its own at its first call.
///
/// Raises ConfigError for a wrong setting, and StoreError if the store grants no node.
#[pyclass(frozen, weakref, module = "snowmint")]
pub struct Generator(PerProcess);

#[pymethods]
impl Generator {
    #[new]
    #[pyo3(
        signature = (**keywords),
        text_signature = "(*, layout=None, node=None, nodes=None, store=None, namespace=None, \
            tls=None, password_file=None, term=None, rollback=None, clock=None, spread=None, \
            above=None, max_lead=None, max_wait=None, claim_timeout=None)"
    )]
    fn new(py: Python<'_>, keywords: Option<&Bound<'_, PyDict>>) -> PyResult<Py<Self>> {
        let generator = Py::new(py, Self(PerProcess::build(py, settings::read(keywords)?)?))?;
        py.import("snowmint._exit")?.call_method1("close_at_exit", (&generator,))?;
        Ok(generator)
    }

    /// Returns a new ID, greater than every one that this generator has returned in this process.
    ///
    /// Raises MintError if none can be minted within max_wait.
    fn next_id(&self, py: Python<'_>) -> PyResult<i64> {
        self.0.newest().try_next_id().or_else(|_| self.wait_for_id(py)).map(i64::from)
    }

    /// Returns a list of n new IDs, in rising order. n is at most 10,000,000.
    ///
    /// Raises MintError as next_id does, with max_wait counted afresh for each tick's IDs.
    fn take(&self, py: Python<'_>, n: &Bound<'_, PyAny>) -> PyResult<Vec<i64>> {
        let count = whole_number(n, "n")?.extract().ok().filter(|count| *count <= MAX_TAKE);
        let count: usize = count.ok_or_else(|| {
            PyValueError::new_err(format!("n must be from 0 to {MAX_TAKE}; take more in batches"))
        })?;
        let ids = self.0.own(py)?;
        let mut taken = Vec::with_capacity(count);
        while taken.len() < count {
            py.check_signals()?;
            match ids.try_reserve_up_to(count - taken.len()) {
                Ok(block) => taken.extend(block.map(i64::from)),
                Err(_) => taken.push(self.wait_for_id(py)?.into()),
            }
        }
        Ok(taken)
    }

    /// Returns the generator's state, for a readiness check or metrics.
    ///
    /// In a forked worker that has no node yet, it first tries to lease one. A failure is not
    /// raised, but is given as the reason why the generator is not ready.
    fn health<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let (health, reason, node) = match self.0.own(py).map(|ids| ids.health()) {
            Ok(health) => (health.clone(), health.reason(), Some(health.node())),
            Err(failure) if error::is_ours(py, &failure)? => {
                (self.0.newest().health(), Some(failure.value(py).to_string()), None)
            }
            Err(other) => return Err(other),
        };
        let fields = PyDict::new(py);
        fields.set_item("ready", reason.is_none())?;
        fields.set_item("reason", reason)?;
        fields.set_item("node", node)?;
        fields.set_item("lead", health.lead().as_secs_f64())?;
        fields.set_item("grant_left", health.grant_left().map(|left| left.as_secs_f64()))?;
        fields.set_item("expires_in", health.expires_in().as_secs_f64())?;
        fields.set_item("store_error", health.store_error().map(ToString::to_string))?;
        fields.set_item("rollbacks", health.rollbacks())?;
        fields.set_item("full_ticks", health.full_ticks())?;
        fields.set_item("lost_nodes", health.lost_nodes())?;
        py.import("snowmint._health")?.call_method("Health", (), Some(&fields))
    }

    /// Stops minting, and gives this process's node back. Closing again does nothing.
    ///
    /// Raises StoreError if the store could not be told within five seconds. No ID is at risk
    /// then: the node is freed as after a crash.
    fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.0.close(py)
    }

    /// The layout of the IDs, which decodes them.
    #[getter]
    fn layout<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let text = self.0.config().layout().to_string();
        py.import("snowmint._layout")?.call_method1("Layout", (text,))
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, py: Python<'_>, _exception: &Bound<'_, PyTuple>) -> PyResult<()> {
        self.close(py)
    }

    /// A copy is the same generator, so the two cannot repeat each other.
    fn __copy__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(slf: Py<Self>, _memo: &Bound<'_, PyAny>) -> Py<Self> {
        slf
    }

    fn __reduce__(&self) -> PyResult<()> {
        Err(PyTypeError::new_err(
            "a Generator cannot be pickled, because two copies on one node would repeat IDs; \
             keep it in a module-level variable, with a store, and each process will lease a node",
        ))
    }

    /// It leaves out the store, whose URL may hold a password.
    fn __repr__(&self) -> String {
        let state = match self.0.newest() {
            _ if self.0.is_closed() => "closed".into(),
            ids if is_inherited(ids) => "inherited".into(),
            ids => format!("node={}", ids.health().node()),
        };
        format!("<snowmint.Generator {state} layout='{}'>", self.0.config().layout())
    }
}

impl Generator {
    #[cold]
    fn wait_for_id(&self, py: Python<'_>) -> PyResult<Id> {
        let ids = self.0.own(py)?.clone();
        Job::start(move || ids.next_id())?.wait(py)?.map_err(error::from_mint)
    }
}
