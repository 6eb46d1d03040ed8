//! What the renewal thread tells its generator.

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use crate::store::{StoreError, protocol::CALL_LIMIT};

/// A call that takes longer than this is stuck. A server's own limit ends its calls sooner.
pub(super) const STUCK_AFTER: Duration = Duration::from_secs(CALL_LIMIT.as_secs() + 1);

/// The lock is never held during a call to the store.
#[derive(Default)]
pub(super) struct SharedStatus(Mutex<Status>);

#[derive(Clone, Default)]
pub(super) struct Status {
    /// Why the last renewal gained nothing.
    pub(super) error: Option<StoreError>,
    pub(super) call_began: Option<Instant>,
    pub(super) lost_nodes: u64,
}

impl SharedStatus {
    pub(super) fn lock(&self) -> MutexGuard<'_, Status> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Status {
    /// The last renewal's error, unless the present one is stuck.
    pub(super) fn present_error(&self) -> Option<StoreError> {
        let stuck = self.call_began.map(|began| began.elapsed()).filter(|time| *time > STUCK_AFTER);
        stuck.map(no_answer).or_else(|| self.error.clone())
    }
}

pub(super) fn no_answer(time: Duration) -> StoreError {
    let message = format!("the store has not answered in {time:.0?}; check its disk or its server");
    StoreError::unavailable(message)
}
