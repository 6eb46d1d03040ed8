use std::{error::Error, fmt, panic::AssertUnwindSafe, sync::Arc, time::Duration};

pub(crate) type StoreResult<T> = Result<T, StoreError>;

type Cause = Box<dyn Error + Send + Sync>;

/// A store could not do what was asked. The message names the cause, and never a password.
#[derive(Clone)]
pub struct StoreError {
    kind: StoreErrorKind,
    message: String,
    /// It is only ever read, so a panic cannot leave it half changed.
    source: Option<Arc<AssertUnwindSafe<Cause>>>,
    transient: bool,
    /// How long the server asked to be left alone.
    pub(crate) retry_after: Option<Duration>,
}

/// The sort of a [`StoreError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StoreErrorKind {
    /// The URL, the path, the namespace or the term cannot be used.
    Config,
    /// The disk or the server failed, or did not answer in time.
    Unavailable,
    /// The password or the permissions were refused.
    Denied,
    /// Every node that was asked for has a holder, or is reserved.
    PoolFull,
    /// The namespace was made with another layout.
    LayoutMismatch,
    /// The namespace was written in a format that this release does not know.
    NewerFormat,
    /// A record cannot be read.
    Damaged,
    /// This host's clock is more than half a term from the store's, or the store's clock is too
    /// far behind the node's IDs to grant any more.
    ClockSkew,
    /// A repair, a reservation or a move met a node that has a live holder, or is reserved for
    /// something else.
    InUse,
}

impl StoreError {
    /// An error for a store of your own to return. Keep passwords out of the message.
    pub fn new(kind: StoreErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), source: None, transient: false, retry_after: None }
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(StoreErrorKind::Config, message)
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        Self::new(StoreErrorKind::Unavailable, message)
    }

    /// The same error in other words. It is retried as before.
    pub(crate) fn with_message(self, message: String) -> Self {
        Self { message, ..self }
    }

    /// Keeps the error that caused this one, for [`Error::source`].
    #[must_use]
    pub fn with_source(self, source: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self { source: Some(Arc::new(AssertUnwindSafe(source.into()))), ..self }
    }

    /// Says that the store was reached but is busy, so that `build` tries again within its
    /// [`claim_timeout`](crate::Builder::claim_timeout). It reports any other error at once.
    #[must_use]
    pub fn into_transient(self) -> Self {
        Self { transient: true, ..self }
    }

    /// Not part of the API. The Python package asks it.
    #[doc(hidden)]
    pub fn is_transient(&self) -> bool {
        self.transient
    }

    /// The sort of error.
    pub fn kind(&self) -> StoreErrorKind {
        self.kind
    }
}

impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// It leaves out the source, which another library wrote and which could hold a password.
impl fmt::Debug for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoreError")
            .field("kind", &self.kind)
            .field("message", &self.message)
            .finish()
    }
}

/// Compares the kind and the message.
impl PartialEq for StoreError {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, &self.message) == (other.kind, &other.message)
    }
}

impl Eq for StoreError {}

impl Error for StoreError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&*self.source.as_ref()?.0)
    }
}
