//! A password that the program supplies anew for each connection.

use std::{boxed::Box, error::Error, format, panic::AssertUnwindSafe, string::String, sync::Arc};

use tokio::{task::spawn_blocking, time::timeout};

use super::{Failure, hosts::SEARCH_LIMIT};
use crate::store::StoreErrorKind::Unavailable;

type Callback = dyn Fn() -> Result<String, Box<dyn Error + Send + Sync>> + Send + Sync;

/// It is unwind safe, as the stores must be, because a panic in the callback is caught where it is
/// called and becomes an error.
#[derive(Clone)]
pub(in crate::store) struct PasswordSource(Arc<AssertUnwindSafe<Box<Callback>>>);

impl PasswordSource {
    pub(in crate::store) fn new<E: Into<Box<dyn Error + Send + Sync>>>(
        callback: impl Fn() -> Result<String, E> + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(AssertUnwindSafe(Box::new(move || callback().map_err(Into::into)))))
    }

    /// Runs the callback on a thread of its own, so that it may block and the call's deadline still
    /// holds. A password read from a file often ends in a line break, which is dropped.
    pub(in crate::store) async fn fetch(&self) -> Result<String, Failure> {
        let callback = self.0.clone();
        let cause = match timeout(SEARCH_LIMIT, spawn_blocking(move || (callback.0)())).await {
            Ok(Ok(Ok(password))) => return Ok(password.trim_end_matches(['\r', '\n']).into()),
            Ok(Ok(Err(error))) => format!("the password callback failed: {error}"),
            Ok(Err(_)) => "the password callback panicked".into(),
            Err(_) => format!("the password callback took over {SEARCH_LIMIT:?}; cache its result"),
        };
        Err(Failure::new(Unavailable, cause))
    }
}
