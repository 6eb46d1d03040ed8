//! A connection whose every call has a deadline, and that is made again when it breaks.
//!
//! The clients are async, because only so can one deadline cover the name lookup, the handshakes
//! and the request. Each connection has a runtime of its own, which runs only during a call.

use std::format;

use tokio::{runtime, task::yield_now, time::timeout};

use super::{DEADLINE, Failure, Server};
use crate::store::{StoreError, StoreErrorKind};

/// It must be used and dropped outside any runtime.
pub(super) struct Link<S: Server> {
    server: S,
    open: Option<(S::Connection, Runtime)>,
}

impl<S: Server> Link<S> {
    pub(super) fn new(server: S) -> Self {
        Self { server, open: None }
    }

    pub(super) fn server(&self) -> &S {
        &self.server
    }

    /// Connects if need be, and makes the call once. After an error nothing is known of the
    /// connection, so it is dropped.
    pub(super) fn call<T>(
        &mut self,
        call: impl AsyncFnOnce(&mut S::Connection) -> Result<T, Failure>,
    ) -> Result<T, StoreError> {
        let open = self.open.take().filter(|(connection, runtime)| {
            // A server that closed an idle connection should not cost a call.
            runtime.catch_up();
            !S::is_closed(connection)
        });
        let (connection, runtime) = match open {
            Some((connection, runtime)) => (Some(connection), runtime),
            None => (None, Runtime::new().map_err(|failure| failure.at(&self.server))?),
        };
        let exchange = async {
            let mut connection = match connection {
                Some(connection) => connection,
                None => self.server.connect().await?,
            };
            Ok((call(&mut connection).await?, connection))
        };
        let (answer, connection) = runtime.run(exchange).map_err(|fail| fail.at(&self.server))?;
        self.open = Some((connection, runtime));
        Ok(answer)
    }
}

/// Always `Some` until it is dropped.
struct Runtime(Option<runtime::Runtime>);

impl Runtime {
    fn new() -> Result<Self, Failure> {
        Ok(Self(Some(runtime::Builder::new_current_thread().enable_io().enable_time().build()?)))
    }

    fn run<T>(&self, work: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let done = self
            .0
            .as_ref()
            .and_then(|runtime| runtime.block_on(async { timeout(DEADLINE, work).await.ok() }));
        done.unwrap_or_else(|| {
            let cause = format!(
                "no answer in {DEADLINE:?}; check the address, the network, and whether the server expects TLS"
            );
            Err(Failure::new(StoreErrorKind::Unavailable, cause))
        })
    }

    /// Lets the connection's task handle what has arrived since the last call.
    fn catch_up(&self) {
        if let Some(runtime) = &self.0 {
            runtime.block_on(async {
                // The first turn polls the socket, and the second runs the task that this woke.
                yield_now().await;
                yield_now().await;
            });
        }
    }
}

impl Drop for Runtime {
    /// Lets the client say goodbye. A plain drop would then wait for a name lookup that hangs.
    fn drop(&mut self) {
        self.catch_up();
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
