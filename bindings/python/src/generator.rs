//! `snowmint.Generator`.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use pyo3::{
    exceptions::{PyTypeError, PyValueError},
    prelude::*,
    types::{PyDict, PyList, PyTuple},
};
use snowmint::{Id, MintError};

use crate::{
    error,
    id::whole_number,
    ids::{Ids, is_inherited, why_stopped},
    per_process::PerProcess,
    python,
    settings::{self, Settings},
    wait,
};

/// The most IDs in one `take`. A list of this many takes about 400 MB.
const MAX_TAKE: usize = 10_000_000;

/// Mints IDs. Make one for the process, and share it between threads.
///
/// Each keyword is a setting. One that is left out, or is None, comes from its variable, such as
/// SNOWMINT_STORE. You must set a store or a node. With a store, the call waits until a node is
/// granted, and a forked worker leases a node of its own at its first call.
///
/// Raises ConfigError for a wrong setting, or a node that another process is seen to have, and
/// StoreError if the store grants no node.
#[pyclass(frozen, weakref, module = "snowmint")]
pub struct Generator(pub PerProcess);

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
        let generator = Self::lazy(py, Settings::Own(settings::read(keywords)?))?;
        wait::for_node(&generator.get().0, &generator)?;
        Ok(generator.unbind())
    }

    /// Returns a new ID, greater than every one that this generator has returned in this process.
    ///
    /// Raises MintError if none can be minted within max_wait.
    #[inline]
    pub fn next_id<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let id = match slf.get().0.newest().map(Ids::try_next_id) {
            Some(Ok(id)) => id,
            _ => wait::for_id(&slf.get().0, slf)?,
        };
        python::int(slf.py(), id.get())
    }

    /// As next_id, for asyncio. Other tasks run while it waits for a node or for an ID.
    fn next_id_async<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        python::call(slf.py(), "snowmint._asyncio", "mint", (slf,))
    }

    /// Returns a list of n new IDs, in rising order. n is at most 10,000,000.
    ///
    /// Raises MintError as next_id does, with max_wait counted afresh for each tick's IDs.
    fn take<'py>(slf: &Bound<'py, Self>, n: &Bound<'_, PyAny>) -> PyResult<Bound<'py, PyList>> {
        let count = whole_number(n, "n")?.extract().ok().filter(|count| *count <= MAX_TAKE);
        let count: usize = count.ok_or_else(|| {
            PyValueError::new_err(format!("n must be from 0 to {MAX_TAKE}; take more in batches"))
        })?;
        let ids = match slf.get().0.newest() {
            Some(ids) if why_stopped(ids).is_none() => ids,
            _ => wait::for_node(&slf.get().0, slf)?,
        };
        let taken = python::ints(slf.py(), [])?;
        while taken.len() < count {
            python::check_signals(slf.py())?;
            match ids.try_reserve_up_to(count - taken.len()) {
                Ok(block) => python::extend(&taken, block.map(Id::get))?,
                Err(_) => python::extend(&taken, [wait::for_id(&slf.get().0, slf)?.get()])?,
            }
        }
        Ok(taken)
    }

    /// Returns the generator's state, for a readiness check or metrics.
    ///
    /// In a process that has no node yet, it first tries to lease one. A failure is not
    /// raised, but is given as the reason why the generator is not ready.
    fn health<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        let (py, fields) = (slf.py(), PyDict::new(slf.py()));
        let (health, reason, node) = match wait::for_node(&slf.get().0, slf).map(Ids::health) {
            Ok(health) => (Some(health.clone()), health.reason(), Some(health.node())),
            Err(failure) if error::is_ours(py, &failure)? => {
                (slf.get().0.newest().map(Ids::health), Some(failure.value(py).to_string()), None)
            }
            Err(other) => return Err(other),
        };
        fields.set_item("ready", reason.is_none())?;
        fields.set_item("reason", reason)?;
        fields.set_item("node", node)?;
        if let Some(health) = health {
            fields.set_item("lead", health.lead().as_secs_f64())?;
            fields.set_item("grant_left", health.grant_left().map(|left| left.as_secs_f64()))?;
            fields.set_item("expires_in", health.expires_in().as_secs_f64())?;
            fields.set_item("store_error", health.store_error().map(ToString::to_string))?;
            fields.set_item("rollbacks", health.rollbacks())?;
            fields.set_item("full_ticks", health.full_ticks())?;
            fields.set_item("lost_nodes", health.lost_nodes())?;
        } else if let Ok(config) = slf.get().0.config() {
            let expiry = UNIX_EPOCH + Duration::from_millis(config.layout().expiry_unix_ms());
            let left = expiry.duration_since(SystemTime::now()).unwrap_or_default();
            fields.set_item("expires_in", left.as_secs_f64())?;
        }
        python::call(py, "snowmint._health", "from_fields", (fields,))
    }

    /// Gives the node back before a snapshot of the process. Calls raise MintError until resume.
    ///
    /// Raises ConfigError if there is no store, since every copy would have the same node. Raises
    /// StoreError as close does, and the generator is then suspended all the same.
    fn suspend(&self, py: Python<'_>) -> PyResult<()> {
        let suspended = self.0.suspend(py);
        python::call(py, "snowmint._log", "flush", ()).and(suspended)
    }

    /// Leases a node after suspend. It does nothing if the generator has one.
    ///
    /// Raises StoreError if the store grants no node. The next call then tries again.
    fn resume(slf: &Bound<'_, Self>) -> PyResult<()> {
        slf.get().0.resume_at_next_call();
        wait::for_node(&slf.get().0, slf).map(drop)
    }

    /// Stops minting, and gives this process's node back. Closing again does nothing.
    ///
    /// Raises StoreError if the store could not be told within five seconds. No ID is at risk
    /// then: the node is freed as after a crash.
    fn close(slf: &Bound<'_, Self>) -> PyResult<()> {
        let closed = slf.get().0.close(slf.py());
        python::call(slf.py(), "snowmint._lifecycle", "on_closed", (slf,)).and(closed)
    }

    /// The layout of the IDs, which decodes them.
    #[getter]
    fn layout<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let text = self.0.config().map_err(error::from_config)?.layout().to_string();
        python::call(py, "snowmint._layout", "Layout", (text,))
    }

    fn __enter__(slf: Py<Self>) -> Py<Self> {
        slf
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(slf: &Bound<'_, Self>, _exception: &Bound<'_, PyTuple>) -> PyResult<()> {
        Self::close(slf)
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
        let state = match (self.0.stopped(), self.0.newest()) {
            (Some(MintError::Closed), _) => "closed".into(),
            (Some(_), _) => "suspended".into(),
            (None, None) => "with no node yet".into(),
            (None, Some(ids)) if is_inherited(ids) => "inherited".into(),
            (None, Some(ids)) => format!("node={}", ids.health().node()),
        };
        let layout = self.0.newest().map(|ids| format!(" layout='{}'", ids.layout()));
        format!("<snowmint.Generator {state}{}>", layout.unwrap_or_default())
    }
}

impl Generator {
    /// It has no node yet.
    pub fn lazy(py: Python<'_>, settings: Settings) -> PyResult<Bound<'_, Self>> {
        let generator = Bound::new(py, Self(PerProcess::new(settings)))?;
        python::call(py, "snowmint._lifecycle", "on_created", (&generator,)).map(|_| generator)
    }
}

/// As `resume`, but it leaves the lease to the next call.
#[pyfunction]
pub fn resume_at_next_call(generator: &Generator) {
    generator.0.resume_at_next_call();
}

/// For a snapshot whose copies run on machines of their own.
#[pyfunction]
pub fn refuse_directory(generator: &Generator) -> PyResult<()> {
    if generator.0.config().map_err(error::from_config)?.__has_directory() {
        return Err(error::bad_setting(
            "the store is a directory, and every copy of this snapshot would have its own, so all \
             would lease the same node; set `store` (SNOWMINT_STORE) to a server's URL",
        ));
    }
    Ok(())
}
