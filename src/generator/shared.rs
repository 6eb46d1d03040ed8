//! What a generator's clones share besides the engine: whether they may mint, and their node.

use super::os::Holding;
use crate::{
    engine::MintError,
    fork::{LifecycleVersion, Process},
    layout::Layout,
    sync::{
        AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
};

pub(crate) struct Shared {
    /// The process that may mint, or [`Process::NONE`] once the generator is closed. So one
    /// comparison covers both a fork and a close. A call that races `close` may still mint, which
    /// is safe, because the engine is closed too before the store hears of its last tick.
    open_in: AtomicU64,
    /// Counts each `suspend` and each `resume`, so it is odd while the generator is suspended.
    toggles: AtomicU64,
    /// The process that built the generator.
    pub(super) process: Process,
    pub(super) layout: Layout,
    pub(super) holding: Holding,
}

impl Shared {
    pub(super) fn new(layout: Layout, holding: Holding) -> Self {
        let process = Process::current();
        Self {
            open_in: AtomicU64::new(process.0),
            toggles: AtomicU64::new(0),
            process,
            layout,
            holding,
        }
    }

    #[inline]
    pub(super) fn is_open(&self) -> bool {
        Process(self.open_in.load(Relaxed)).is_current() && self.toggles().is_multiple_of(2)
    }

    /// A handle drops its block when this changes, because a snapshot may have copied the block.
    #[inline]
    pub(super) fn toggles(&self) -> u64 {
        self.toggles.load(Acquire)
    }

    #[inline]
    pub(super) fn check(&self) -> Result<(), MintError> {
        if self.is_open() { Ok(()) } else { Err(self.why_not_open()) }
    }

    #[cold]
    fn why_not_open(&self) -> MintError {
        if !self.process.is_current() {
            MintError::Forked
        } else if self.open_in.load(Relaxed) == Process::NONE.0 {
            MintError::Closed
        } else {
            MintError::Suspended
        }
    }

    /// Suspends a generator that is open, or opens one that is suspended.
    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    pub(crate) fn toggle_suspended(&self) {
        self.toggles.fetch_add(1, Release);
        LifecycleVersion::bump();
    }

    /// Makes every later call fail. It is the part of `close` that never waits.
    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    pub(crate) fn stop_minting(&self) {
        self.open_in.store(Process::NONE.0, Relaxed);
        LifecycleVersion::bump();
    }
}
