//! Keeps a store's client off the caller's thread, which may be inside an async runtime.

use std::{panic, thread};

use crate::store::{StoreError, StoreResult};

/// Runs `work` on a new thread, and waits for it.
pub(in crate::store) fn on_own_thread<T: Send>(
    work: impl FnOnce() -> StoreResult<T> + Send,
) -> StoreResult<T> {
    thread::scope(|threads| match thread::Builder::new().spawn_scoped(threads, work) {
        Ok(worker) => worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic)),
        Err(error) => {
            let message = format!("cannot start a thread to call the store: {error}");
            Err(StoreError::unavailable(message))
        }
    })
}
