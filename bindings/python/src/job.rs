//! Waits for a blocking call without the interpreter's lock, and in a way that Ctrl-C can end.

use std::{
    io,
    panic::{self, AssertUnwindSafe},
    process,
    sync::{Arc, Condvar, Mutex, PoisonError},
    thread,
    time::Duration,
};

use pyo3::{exceptions::PyRuntimeError, prelude::*};

use crate::{error, python};

/// How often a waiting call lets Python run its signal handlers.
pub const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);

/// A call that runs on a thread of its own, because the crate's waits cannot be interrupted. If
/// nobody waits for it any more, it runs to its own time limit and its result is dropped.
#[derive(Clone)]
pub struct Job<T> {
    process_id: u32,
    outcome: Arc<Outcome<T>>,
}

struct Outcome<T> {
    value: Mutex<Option<Result<T, Failure>>>,
    is_set: Condvar,
}

/// Why a job has no result.
#[derive(Clone, Copy)]
pub enum Failure {
    Panicked,
    /// A fork does not copy the job's thread, so in a child the job never ends.
    Inherited,
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Panicked => PyRuntimeError::new_err("a snowmint thread panicked"),
            Failure::Inherited => error::forked("the process forked during this call; call again"),
        }
    }
}

/// Makes the call as a job, and waits for it. If the process can start no more threads, it makes
/// the call on this one.
pub fn run<T: Clone + Send + 'static>(
    py: Python<'_>,
    call: impl FnOnce() -> T + Clone + Send + 'static,
) -> PyResult<T> {
    let Ok(job) = Job::start(call.clone()) else { return Ok(py.detach(call)) };
    loop {
        if let Some(value) = py.detach(|| job.wait(SIGNAL_INTERVAL)) {
            return Ok(value?);
        }
        python::check_signals(py)?;
    }
}

impl<T: Clone + Send + 'static> Job<T> {
    pub fn start(call: impl FnOnce() -> T + Send + 'static) -> io::Result<Self> {
        let outcome = Arc::new(Outcome { value: Mutex::new(None), is_set: Condvar::new() });
        let job = Self { process_id: process::id(), outcome: outcome.clone() };
        thread::Builder::new().name("snowmint-wait".into()).spawn(move || {
            let value = panic::catch_unwind(AssertUnwindSafe(call)).or(Err(Failure::Panicked));
            *outcome.value.lock().unwrap_or_else(PoisonError::into_inner) = Some(value);
            outcome.is_set.notify_all();
        })?;
        Ok(job)
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.outcome, &other.outcome)
    }

    /// `None` if the job is still running after `limit`. Any number of threads may wait.
    pub fn wait(&self, limit: Duration) -> Option<Result<T, Failure>> {
        if self.process_id != process::id() {
            return Some(Err(Failure::Inherited));
        }
        let Outcome { value, is_set } = &*self.outcome;
        let value = value.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = is_set.wait_timeout_while(value, limit, |value| value.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.clone()
    }
}
