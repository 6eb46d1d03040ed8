//! A connection whose every call has a deadline, and that is made again when it breaks.
//!
//! The clients are async, because only so can one deadline cover the name lookup, the handshakes
//! and the request. Each connection has a runtime of its own, which runs only during a call.

use std::{
    format,
    time::{Duration, Instant, SystemTime},
};

use tokio::{runtime, task::yield_now, time::timeout};

use super::{Failure, Server};
use crate::store::{
    StoreError, StoreErrorKind,
    protocol::{CALL_LIMIT, LONGEST_PAUSE},
};

/// It must be used and dropped outside any runtime.
pub(super) struct Link<S: Server> {
    server: S,
    open: Option<(S::Connection, Runtime)>,
    /// When the server last answered. The wall clock goes on during a suspend, unlike `Instant`.
    answered_at: Option<SystemTime>,
    /// A longer gap between calls means that the process was frozen. A firewall may have dropped
    /// the connection meanwhile without telling either side, so it is not worth a try.
    longest_gap: Duration,
}

impl<S: Server> Link<S> {
    pub(super) fn new(server: S, term: Duration) -> Self {
        Self {
            server,
            open: None,
            answered_at: None,
            longest_gap: (term / 2).min(2 * LONGEST_PAUSE),
        }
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
        let (connection, runtime) = match self.take_if_usable() {
            Some((connection, runtime)) => (Some(connection), runtime),
            None => (None, Runtime::new().map_err(|failure| failure.at(&self.server))?),
        };
        let (started, mut connected) = (Instant::now(), false);
        let exchange = async {
            let mut connection = match connection {
                Some(connection) => connection,
                None => self.server.connect().await?,
            };
            connected = true;
            Ok((call(&mut connection).await?, connection))
        };
        let outcome = runtime.run(exchange).unwrap_or_else(|| {
            let was_frozen = started.elapsed() > CALL_LIMIT + Duration::from_millis(500);
            Err(no_answer(was_frozen || connected && self.answered_at.is_some()))
        });
        let (answer, connection) = outcome.map_err(|failure| failure.at(&self.server))?;
        (self.open, self.answered_at) = (Some((connection, runtime)), Some(SystemTime::now()));
        Ok(answer)
    }

    /// A connection that ended while it was idle should not cost a call.
    fn take_if_usable(&mut self) -> Option<(S::Connection, Runtime)> {
        let gap = self.answered_at?.elapsed().unwrap_or_default();
        self.open.take().filter(|(connection, runtime)| {
            runtime.catch_up();
            gap <= self.longest_gap && !S::is_closed(connection)
        })
    }
}

fn no_answer(is_reachable: bool) -> Failure {
    let failure = |remedy| {
        Failure::new(StoreErrorKind::Unavailable, format!("no answer in {CALL_LIMIT:?}; {remedy}"))
    };
    if is_reachable {
        failure("check the network and the server's load").transient()
    } else {
        failure("check the address, the network, and whether the server expects TLS")
    }
}

/// Always `Some` until it is dropped.
struct Runtime(Option<runtime::Runtime>);

impl Runtime {
    fn new() -> Result<Self, Failure> {
        Ok(Self(Some(runtime::Builder::new_current_thread().enable_io().enable_time().build()?)))
    }

    /// `None` if the time runs out.
    fn run<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.0.as_ref()?.block_on(async { timeout(CALL_LIMIT, work).await.ok() })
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
