//! What a generator's clones share besides the engine: whether they may mint, and their node.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::os::Holding;
use crate::{
    engine::MintError,
    fork::{Process, Stamp},
    layout::Layout,
};

pub(super) struct Shared {
    /// The process that may mint, or [`Process::NONE`] once the generator is closed. So one
    /// comparison covers both a fork and a close. A call that races `close` may still mint, which
    /// is safe, because the engine is closed too before the store hears of its last tick.
    open_in: AtomicU64,
    /// The process that built the generator.
    pub(super) process: Process,
    pub(super) layout: Layout,
    pub(super) holding: Holding,
}

impl Shared {
    pub(super) fn new(layout: Layout, holding: Holding) -> Self {
        let process = Process::current();
        Self { open_in: AtomicU64::new(process.0), process, layout, holding }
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

    /// Makes every later call fail.
    #[cfg_attr(not(feature = "std"), allow(dead_code))]
    pub(super) fn stop_minting(&self) {
        self.open_in.store(Process::NONE.0, Relaxed);
        Stamp::change();
    }
}
