//! Runs an async client from blocking code.
//!
//! The clients are async, because only so can one deadline cover the name lookup, the handshakes
//! and the request. Each connection has a runtime of its own, which runs only during a call.

use std::{
    fmt::Display,
    time::{Duration, Instant},
};

use tokio::{runtime, task::yield_now, time::timeout_at};

use super::Failure;
use crate::{fork, store::StoreResult};

/// It must be used and dropped outside any other runtime. It is `Some` until it is dropped.
pub(crate) struct Runtime(Option<runtime::Runtime>);

impl Runtime {
    pub(in crate::store) fn new(server: &impl Display) -> StoreResult<Self> {
        let mut builder = runtime::Builder::new_current_thread();
        // The runtime starts a thread only to look up a name, and this ends it with the lookup.
        builder.thread_keep_alive(Duration::ZERO);
        builder.on_thread_start(fork::begin_lookup).on_thread_stop(fork::end_lookup);
        let built = builder.enable_io().enable_time().build();
        Ok(Self(Some(built.map_err(|error| Failure::from(error).at(server))?)))
    }

    /// Fails with `late` if the time runs out.
    pub(in crate::store) fn run<T>(
        &self,
        server: &impl Display,
        deadline: Instant,
        late: Failure,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> StoreResult<T> {
        let timed = async { timeout_at(deadline.into(), work).await.ok() };
        let outcome = self.0.as_ref().and_then(|runtime| runtime.block_on(timed));
        outcome.unwrap_or(Err(late)).map_err(|failure| failure.at(server))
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
