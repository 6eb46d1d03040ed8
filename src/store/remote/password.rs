//! A password that is fetched anew for each connection.

use std::{
    error::Error,
    fs::File,
    io::{self, Read},
    panic::AssertUnwindSafe,
    path::Path,
    sync::Arc,
};

use tokio::{task::spawn_blocking, time::timeout};

use super::{Failure, hosts::SEARCH_LIMIT};

/// No password or token is this long.
const MAX_FILE_LEN: u64 = 1 << 16;

/// Its error is the whole message.
type Callback = dyn Fn() -> Result<String, String> + Send + Sync;

/// It is unwind safe, as the stores must be, because a panic in the callback is caught where it is
/// called and becomes an error.
#[derive(Clone)]
pub(in crate::store) struct PasswordSource(Arc<AssertUnwindSafe<Box<Callback>>>);

impl PasswordSource {
    pub(in crate::store) fn new<E: Into<Box<dyn Error + Send + Sync>>>(
        callback: impl Fn() -> Result<String, E> + Send + Sync + 'static,
    ) -> Self {
        let failed = |error: E| format!("the password callback failed: {}", error.into());
        Self(Arc::new(AssertUnwindSafe(Box::new(move || callback().map_err(failed)))))
    }

    pub(in crate::store) fn file(path: &Path) -> Self {
        let path = path.to_path_buf();
        // Someone may have given the password itself for the path, so no message quotes that.
        let unusable = |why| format!("the file that password_file names cannot be used: {why}");
        Self(Arc::new(AssertUnwindSafe(Box::new(move || read(&path).map_err(unusable)))))
    }

    /// Runs the callback on a thread of its own, so that it may block and the call's deadline still
    /// holds. A password read from a file often ends in a line break, which is dropped.
    pub(in crate::store) async fn fetch(&self) -> Result<String, Failure> {
        let callback = self.0.clone();
        let cause = match timeout(SEARCH_LIMIT, spawn_blocking(move || (callback.0)())).await {
            Ok(Ok(Ok(password))) => return Ok(password.trim_end_matches(['\r', '\n']).into()),
            Ok(Ok(Err(error))) => error,
            Ok(Err(_)) => "the password callback panicked".into(),
            Err(_) => format!("the password callback took over {SEARCH_LIMIT:?}; cache its result"),
        };
        Err(Failure::unavailable(cause))
    }
}

fn read(path: &Path) -> io::Result<String> {
    let text = io::read_to_string(File::open(path)?.take(MAX_FILE_LEN + 1))?;
    if text.len() as u64 > MAX_FILE_LEN {
        return Err(io::Error::other(format!("it has over {MAX_FILE_LEN} bytes")));
    }
    match text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']) {
        "" => Err(io::Error::other("it is empty")),
        password => Ok(password.into()),
    }
}
