//! Waits for a blocking call without the interpreter's lock, and in a way that Ctrl-C can end.

use std::{
    panic::{self, AssertUnwindSafe},
    process,
    sync::{Arc, Condvar, Mutex, PoisonError},
    thread,
    time::Duration,
};

use pyo3::{exceptions::PyRuntimeError, prelude::*};

use crate::error;

/// How often a waiting call lets Python run its signal handlers.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(20);

/// A call that runs on a thread of its own, because the crate's waits cannot be interrupted. If
/// nobody waits for it any more, it runs to its own time limit and its result is dropped.
#[derive(Clone)]
pub struct Job<T> {
    process_id: u32,
    outcome: Arc<Outcome<T>>,
}

struct Outcome<T> {
    /// The inner `None` means that the call panicked.
    value: Mutex<Option<Option<T>>>,
    is_set: Condvar,
}

impl<T: Clone + Send + 'static> Job<T> {
    pub fn start(call: impl FnOnce() -> T + Send + 'static) -> PyResult<Self> {
        let outcome = Arc::new(Outcome { value: Mutex::new(None), is_set: Condvar::new() });
        let job = Self { process_id: process::id(), outcome: outcome.clone() };
        thread::Builder::new().name("snowmint-wait".into()).spawn(move || {
            let value = panic::catch_unwind(AssertUnwindSafe(call)).ok();
            *outcome.value.lock().unwrap_or_else(PoisonError::into_inner) = Some(value);
            outcome.is_set.notify_all();
        })?;
        Ok(job)
    }

    /// A fork does not copy the job's thread, so in a child the job never ends.
    pub fn is_inherited(&self) -> bool {
        self.process_id != process::id()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.outcome, &other.outcome)
    }

    /// Any number of threads may wait. It fails with the exception of a signal handler.
    pub fn wait(&self, py: Python<'_>) -> PyResult<T> {
        while !self.is_inherited() {
            if let Some(value) = py.detach(|| self.wait_briefly()) {
                return value.ok_or_else(|| PyRuntimeError::new_err("a snowmint thread panicked"));
            }
            py.check_signals()?;
        }
        Err(error::forked("a signal handler forked the process during this call; call again"))
    }

    fn wait_briefly(&self) -> Option<Option<T>> {
        let Outcome { value, is_set } = &*self.outcome;
        let value = value.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = is_set.wait_timeout_while(value, SIGNAL_INTERVAL, |value| value.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.clone()
    }
}
