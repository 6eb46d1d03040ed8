//! A connection whose every call has a deadline, and that is made again when it breaks.

use std::time::{Duration, Instant, SystemTime};

use super::{Failure, Runtime, Server};
use crate::store::{
    StoreError,
    protocol::{CALL_LIMIT, longest_gap},
};

/// It must be used and dropped outside any runtime.
pub(super) struct Link<S: Server> {
    server: S,
    open: Option<(S::Connection, Runtime)>,
    /// When the server last answered. The wall clock goes on during a suspend, unlike `Instant`.
    answered_at: Option<SystemTime>,
    longest_gap: Duration,
}

impl<S: Server> Link<S> {
    pub(super) fn new(server: S, term: Duration) -> Self {
        Self { server, open: None, answered_at: None, longest_gap: longest_gap(term) }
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
        let outcome = runtime.run(started + CALL_LIMIT, exchange).unwrap_or_else(|| {
            let was_frozen = started.elapsed() > CALL_LIMIT + Duration::from_millis(500);
            Err(Failure::no_answer(was_frozen || connected && self.answered_at.is_some()))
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
