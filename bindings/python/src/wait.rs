//! A call that may have to wait for a node or for an ID, taken one step at a time. A plain call sleeps
//! between the steps, and `next_id_async` lets its event loop run.
//!
//! `owner` is the Python object that holds `per_process`, for `snowmint._lifecycle` to keep track of.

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
    ids::Ids,
    job::SIGNAL_INTERVAL,
    per_process::{Access, PerProcess},
    python,
};

/// How often a coroutine looks whether its claim has ended.
const CLAIM_POLL: Duration = Duration::from_millis(10);

/// The result, or how long to wait before the next step.
type Step<T> = PyResult<ControlFlow<T, Duration>>;
/// Says how long to sleep after a refusal, or gives the refusal back if the call must fail.
type Naps = Box<dyn FnMut(MintError) -> Result<Duration, MintError> + Send + Sync>;

#[derive(Default)]
pub struct Wait {
    claim: Option<Box<Claim>>,
    /// It counts `max_wait` from the first refusal.
    naps: Option<Naps>,
    /// What the call is waiting out, if that is known to be trouble with the store.
    outage: Option<PyErr>,
}

/// This process's generator. The first call leases a node for it.
pub fn for_node<'a>(per_process: &'a PerProcess, owner: &Bound<'_, PyAny>) -> PyResult<&'a Ids> {
    block(owner.py(), |wait| wait.try_node(per_process, owner))
}

#[cold]
#[inline(never)]
pub fn for_id(per_process: &PerProcess, owner: &Bound<'_, PyAny>) -> PyResult<Id> {
    block(owner.py(), |wait| wait.try_id(per_process, owner))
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
    fn try_node<'a>(
        &mut self,
        per_process: &'a PerProcess,
        owner: &Bound<'_, PyAny>,
    ) -> Step<&'a Ids> {
        let py = owner.py();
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
                        python::call(py, "snowmint._lifecycle", "on_first_claim", (owner,))?;
                    }
                }
            }
        }
    }

    pub fn try_id(&mut self, per_process: &PerProcess, owner: &Bound<'_, PyAny>) -> Step<Id> {
        let ids = match self.try_node(per_process, owner)? {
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
