//! Assertions for the tests of the stores on a server.

use std::{
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    BuildError,
    store::{StoreError, StoreErrorKind},
};

/// The password or the token wherever there is one.
pub const SECRET: &str = "hunter2";

#[track_caller]
pub fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !done() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(50));
    }
}

#[track_caller]
pub fn assert_refused<T>(
    outcome: Result<T, impl Into<BuildError>>,
    kind: StoreErrorKind,
    cause: &str,
) {
    match outcome.map(drop).map_err(Into::into) {
        Err(BuildError::Store(error)) => assert_names(&error, kind, cause),
        other => panic!("{other:?}, and not {kind:?} for {cause:?}"),
    }
}

#[track_caller]
pub fn assert_names(error: &StoreError, kind: StoreErrorKind, cause: &str) {
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(cause), "{cause:?} is not in: {error}");
    assert!(!format!("{error:?}").contains(SECRET), "{error}");
}
