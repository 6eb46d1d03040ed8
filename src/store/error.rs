use std::{fmt, string::String};

/// A store could not do what was asked. The message names the cause, and never a password.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoreError {
    kind: StoreErrorKind,
    message: String,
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
    /// Every node that was asked for has a holder.
    PoolFull,
    /// The namespace was made with another layout.
    LayoutMismatch,
    /// The namespace was written in a format that this release does not know.
    NewerFormat,
    /// A record cannot be read.
    Damaged,
    /// This host's clock is more than half a term from the store's.
    ClockSkew,
}

impl StoreError {
    pub(crate) fn new(kind: StoreErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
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

impl std::error::Error for StoreError {}
