//! Runs an async client from blocking code.
//!
//! The clients are async, because only so can one deadline cover the name lookup, the handshakes
//! and the request. Each connection has a runtime of its own, which runs only during a call.

use std::time::Instant;

use tokio::{runtime, task::yield_now, time::timeout_at};

use super::Failure;

/// It must be used and dropped outside any other runtime. It is `Some` until it is dropped.
pub(in crate::store) struct Runtime(Option<runtime::Runtime>);

impl Runtime {
    pub(in crate::store) fn new() -> Result<Self, Failure> {
        Ok(Self(Some(runtime::Builder::new_current_thread().enable_io().enable_time().build()?)))
    }

    /// `None` if the time runs out.
    pub(in crate::store) fn run<T>(
        &self,
        deadline: Instant,
        work: impl Future<Output = T>,
    ) -> Option<T> {
        self.0.as_ref()?.block_on(async { timeout_at(deadline.into(), work).await.ok() })
    }
}

impl Drop for Runtime {
    /// Lets the client say goodbye. A plain drop would then wait for a name lookup that hangs.
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.block_on(async {
                // The first turn polls the socket, and the second runs the task that this woke.
                yield_now().await;
                yield_now().await;
            });
            runtime.shutdown_background();
        }
    }
}
