//! What a generator's clones share besides the word: whether they may mint, and their node.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};
#[cfg(feature = "std")]
use {
    super::{registry::Seat, renewal::Renewer},
    crate::store::StoreError,
    core::time::Duration,
};

use crate::{engine::MintError, fork::Process, layout::Layout};

/// No process has this name.
#[cfg(feature = "std")]
const CLOSED: u64 = u64::MAX;

pub(super) struct Life {
    /// The process that may mint, or `CLOSED`: one comparison covers a fork and a close. A call
    /// that races `close` may mint; the store's range is guarded by the word itself.
    open_in: AtomicU64,
    pub(super) process: Process,
    pub(super) layout: Layout,
    #[cfg(feature = "std")]
    pub(super) max_wait: Duration,
    #[cfg(feature = "std")]
    tenure: Tenure,
}

/// How a generator holds its node.
#[cfg(feature = "std")]
pub(super) enum Tenure {
    Isolated,
    Registered(Seat),
    Leased(Renewer),
}

impl Life {
    pub(super) fn new(
        layout: Layout,
        #[cfg(feature = "std")] max_wait: Duration,
        #[cfg(feature = "std")] tenure: Tenure,
    ) -> Self {
        let process = Process::current();
        Self {
            open_in: AtomicU64::new(process.0),
            process,
            layout,
            #[cfg(feature = "std")]
            max_wait,
            #[cfg(feature = "std")]
            tenure,
        }
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        Process(self.open_in.load(Relaxed)).is_current()
    }

    #[inline]
    pub(super) fn check(&self) -> Result<(), MintError> {
        if self.is_open() { Ok(()) } else { Err(self.why_not_open()) }
    }

    #[cold]
    fn why_not_open(&self) -> MintError {
        if self.process.is_current() { MintError::Closed } else { MintError::Forked }
    }

    /// Wakes the renewal thread for a caller at the ceiling: after a suspend it is still asleep.
    #[cold]
    pub(super) fn refused(&self, error: &MintError) {
        if let MintError::GrantEnded { .. } = error {
            #[cfg(feature = "std")]
            self.renewer().inspect(|renewer| renewer.wake());
        }
    }
}

#[cfg(feature = "std")]
impl Life {
    /// `None` in a forked child, where the thread is gone and its locks may be held for ever.
    pub(super) fn renewer(&self) -> Option<&Renewer> {
        match &self.tenure {
            Tenure::Leased(renewer) if self.process.is_current() => Some(renewer),
            _ => None,
        }
    }

    pub(super) fn close(&self) -> Result<(), StoreError> {
        if !self.process.is_current() {
            return Ok(());
        }
        let was_open = self.open_in.swap(CLOSED, Relaxed) != CLOSED;
        match &self.tenure {
            Tenure::Leased(renewer) => return renewer.stop(),
            Tenure::Registered(seat) if was_open => seat.leave(),
            Tenure::Registered(_) | Tenure::Isolated => {}
        }
        Ok(())
    }
}

#[cfg(feature = "std")]
impl Drop for Life {
    fn drop(&mut self) {
        let _ = self.close();
        if !self.process.is_current() {
            // Dropping the thread's handle would touch a thread that this process does not have.
            core::mem::forget(core::mem::replace(&mut self.tenure, Tenure::Isolated));
        }
    }
}
