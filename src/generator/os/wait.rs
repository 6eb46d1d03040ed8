//! Whether, and for how long, a refused call waits.

use std::{thread, time::Duration};

use crate::{
    clock::{self, Deadline},
    engine::{MintError, Rollback},
};

/// `wait` is a difference of whole milliseconds, so part of it has already gone. Sleeping all of
/// it would overshoot the boundary a little more each time, and skip one tick in eight.
pub(super) fn to_boundary(wait: Duration) -> Duration {
    wait.saturating_sub(clock::into_millisecond())
}

/// How much longer one call may wait.
#[derive(Debug)]
pub(crate) struct WaitBudget {
    deadline: Deadline,
    rollback: Rollback,
}

impl WaitBudget {
    #[cold]
    pub(super) fn new(max_wait: Duration, rollback: Rollback) -> Self {
        Self { deadline: Deadline::after(max_wait), rollback }
    }

    /// How long to sleep before the next try, or the refusal back if waiting is of no use.
    pub(crate) fn nap(&mut self, refusal: MintError) -> Result<Duration, MintError> {
        if let MintError::ClockBehind { by } = refusal
            && !matches!(self.rollback, Rollback::Wait(limit) if by <= limit)
        {
            return Err(refusal);
        }
        let wait =
            refusal.retry_after().map(to_boundary).filter(|wait| *wait < self.deadline.left());
        // A sleeper looks again soon, since the clock may step forward or the generator close.
        wait.map(|wait| wait.min(Deadline::NAP)).ok_or(refusal)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn sleep_until<T>(
        mut self,
        mut refusal: MintError,
        mut attempt: impl FnMut() -> Result<T, MintError>,
    ) -> Result<T, MintError> {
        loop {
            thread::sleep(self.nap(refusal)?);
            match attempt() {
                Err(again) => refusal = again,
                minted => return minted,
            }
        }
    }
}
