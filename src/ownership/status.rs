//! What the renewal thread tells its generator.

use std::{
    ops::Range,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use super::lease::widest_run_without;
use crate::{
    layout::Node,
    store::{StoreError, protocol::CALL_LIMIT},
};

/// A call that takes longer than this is stuck. A server's own limit ends its calls sooner.
pub(super) const STUCK_AFTER: Duration = Duration::from_secs(CALL_LIMIT.as_secs() + 1);

/// The lock is never held during a call to the store.
pub(super) struct SharedStatus(Mutex<Status>);

pub(super) struct Status {
    /// Why the last renewal gained nothing.
    pub(super) error: Option<StoreError>,
    pub(super) call_began: Option<Instant>,
    pub(super) lost_nodes: u64,
    /// The generator's range, less the reservations that have been seen and that the store may forget.
    open_nodes: Range<Node>,
}

impl SharedStatus {
    pub(super) fn new(open_nodes: Range<Node>) -> Self {
        Self(Mutex::new(Status { error: None, call_began: None, lost_nodes: 0, open_nodes }))
    }

    /// Leaves these runs out of the open nodes from now on, and returns those that remain.
    pub(super) fn avoid(&self, reserved: &[Range<Node>]) -> Range<Node> {
        let mut status = self.lock();
        status.open_nodes = widest_run_without(&status.open_nodes, reserved);
        status.open_nodes.clone()
    }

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
