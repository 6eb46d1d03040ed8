//! What went wrong with a server, before it is known which.

use std::{error::Error, fmt, io, iter, time::Duration};

use super::tls::{Tls, WITHOUT_VERIFYING};
use crate::store::{StoreError, StoreErrorKind, protocol::CALL_LIMIT};

pub(in crate::store) struct Failure {
    kind: StoreErrorKind,
    cause: String,
    transient: bool,
    retry_after: Option<Duration>,
}

impl Failure {
    pub(in crate::store) fn new(kind: StoreErrorKind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), transient: false, retry_after: None }
    }

    pub(in crate::store) fn config(cause: impl Into<String>) -> Self {
        Self::new(StoreErrorKind::Config, cause)
    }

    pub(in crate::store) fn unavailable(cause: impl Into<String>) -> Self {
        Self::new(StoreErrorKind::Unavailable, cause)
    }

    /// As [`StoreError::into_transient`].
    pub(in crate::store) fn into_transient(self) -> Self {
        Self { transient: true, ..self }
    }

    /// The server is busy, and asks to be left alone for this long. The link keeps its connection.
    pub(in crate::store) fn retry_after(self, pause: Duration) -> Self {
        Self { retry_after: Some(pause), ..self.into_transient() }
    }

    /// A call ran out of time. `is_reachable` is whether the server has answered on this connection.
    /// One that has not may be waking up, so `build` waits for it too.
    pub(in crate::store) fn no_answer(is_reachable: bool) -> Self {
        let remedy = if is_reachable {
            "check the network and the server's load"
        } else {
            "check the address, the network, and whether the server expects TLS"
        };
        Self::unavailable(format!("no answer in {CALL_LIMIT:?}; {remedy}")).into_transient()
    }

    /// The messages of an error and of all its sources.
    pub(in crate::store) fn causes(error: &(dyn Error + 'static)) -> String {
        let chain = iter::successors(Some(error), |&error| error.source());
        let mut causes: Vec<String> = chain.map(ToString::to_string).collect();
        causes.dedup();
        causes.join(": ")
    }

    /// An error of the network, of TLS or of the client, with all of its causes.
    pub(in crate::store) fn of_transport(error: &(dyn Error + 'static)) -> Self {
        let remedy = format!(
            "use the host name that is in the server's certificate, and name its authority with sslrootcert=FILE; or, {WITHOUT_VERIFYING}"
        );
        Tls::failure(error, &remedy)
    }

    /// The failures of several hosts as one. A refusal says more than an outage, so its kind wins.
    pub(in crate::store) fn of_hosts(failures: Vec<(String, Self)>) -> Self {
        let mut kinds = failures.iter().map(|(_, failure)| failure.kind);
        let kind = kinds.find(|kind| *kind != StoreErrorKind::Unavailable);
        let causes = failures.iter().map(|(host, failure)| format!("{host} ({})", failure.cause));
        Self {
            kind: kind.unwrap_or(StoreErrorKind::Unavailable),
            cause: Vec::from_iter(causes).join(", "),
            transient: kind.is_none() && failures.iter().any(|(_, failure)| failure.transient),
            retry_after: None,
        }
    }

    /// Adds `note` after the cause.
    pub(in crate::store) fn noting(self, note: &str) -> Self {
        Self { cause: format!("{}; {note}", self.cause), ..self }
    }

    pub(in crate::store) fn at(self, server: &impl fmt::Display) -> StoreError {
        let mut error = StoreError::new(self.kind, format!("{server}: {}", self.cause));
        error.retry_after = self.retry_after;
        if self.transient { error.into_transient() } else { error }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::of_transport(&error)
    }
}
