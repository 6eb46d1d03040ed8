//! A call that may have to wait for a node or for an ID, taken one step at a time. A plain call sleeps
//! between the steps, and `next_id_async` lets its event loop run.

use std::{
    ops::ControlFlow::{self, Break, Continue},
    thread,
    time::Duration,
};

use pyo3::prelude::*;
use snowmint::{Id, MintError};

use crate::{
    claim::Claim,
    error,
    generator::Generator,
    job::SIGNAL_INTERVAL,
    per_process::{Access, Ids},
    python,
};

/// How often a coroutine looks whether its claim has ended.
const CLAIM_POLL: Duration = Duration::from_millis(10);

/// The result, or how long to wait before the next step.
type Step<T> = PyResult<ControlFlow<T, Duration>>;
type Naps = Box<dyn FnMut(MintError) -> Result<Duration, MintError> + Send + Sync>;

#[pyclass(module = "snowmint._native")]
#[derive(Default)]
pub struct Wait {
    claim: Option<Box<Claim>>,
    /// It counts `max_wait` from the first refusal.
    naps: Option<Naps>,
    /// What the call is waiting out, if that is known to be trouble with the store.
    outage: Option<PyErr>,
}

#[pymethods]
impl Wait {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Returns an ID, or the seconds to wait as a float. It never blocks.
    fn step<'py>(&mut self, generator: &Bound<'py, Generator>) -> PyResult<Bound<'py, PyAny>> {
        match self.try_id(generator)? {
            Break(id) => python::int(generator.py(), id.get()),
            Continue(nap) => Ok(nap.as_secs_f64().into_pyobject(generator.py())?.into_any()),
        }
    }
}

/// This process's generator. The first call leases a node for it.
pub fn for_node<'a>(generator: &'a Bound<'_, Generator>) -> PyResult<&'a Ids> {
    block(generator.py(), |wait| wait.try_node(generator))
}

#[cold]
#[inline(never)]
pub fn for_id(generator: &Bound<'_, Generator>) -> PyResult<Id> {
    block(generator.py(), |wait| wait.try_id(generator))
}

fn block<T>(py: Python<'_>, mut step: impl FnMut(&mut Wait) -> Step<T>) -> PyResult<T> {
    let mut wait = Wait::default();
    loop {
        let nap = match step(&mut wait)? {
            Break(result) => return Ok(result),
            Continue(nap) => nap,
        };
        // ORMs call their defaults synchronously, and every other task would wait with this one.
        if let Some(outage) = wait.outage.take()
            && python::call(py, "snowmint._asyncio", "runs_a_loop", ())?.is_truthy()?
        {
            return Err(outage);
        }
        match &wait.claim {
            Some(claim) => _ = py.detach(|| claim.wait(SIGNAL_INTERVAL).is_some()),
            None => py.detach(|| thread::sleep(nap)),
        }
        python::check_signals(py)?;
    }
}

impl Wait {
    fn try_node<'a>(&mut self, generator: &'a Bound<'_, Generator>) -> Step<&'a Ids> {
        let (py, per_process) = (generator.py(), &generator.get().0);
        loop {
            if let Some(claim) = &self.claim {
                let Some(outcome) = claim.wait(Duration::ZERO) else {
                    self.outage = claim.setback().map(error::from_config);
                    return Ok(Continue(CLAIM_POLL));
                };
                let built = outcome?.map_err(error::from_config);
                let adopted = built.and_then(|ids| per_process.adopt(py, claim, ids));
                python::call(py, "snowmint._log", "flush", ())?;
                (self.claim, self.outage) = (None, None);
                adopted?;
            }
            match per_process.access(py)? {
                Access::Ready(ids) => return Ok(Break(ids)),
                Access::Claiming { claim, is_first } => {
                    self.claim = Some(claim);
                    if is_first {
                        python::call(py, "snowmint._lifecycle", "leasing", (generator,))?;
                    }
                }
            }
        }
    }

    fn try_id(&mut self, generator: &Bound<'_, Generator>) -> Step<Id> {
        let ids = match self.try_node(generator)? {
            Break(ids) => ids,
            Continue(nap) => return Ok(Continue(nap)),
        };
        let refusal = match ids.try_next_id() {
            Ok(id) => return Ok(Break(id)),
            Err(refusal) => refusal,
        };
        let health = matches!(refusal, MintError::GrantEnded { .. }).then(|| ids.health());
        let error = || error::from_mint(refusal, health.as_ref().and_then(|it| it.reason()));
        let nap = self.naps.get_or_insert_with(|| Box::new(ids.__naps()))(refusal);
        let nap = nap.map_err(|_| error())?;
        self.outage = health.as_ref().and_then(|it| it.store_error()).map(|_| error());
        Ok(Continue(nap))
    }
}
