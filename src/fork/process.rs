//! Tells a forked child from its parent, at the cost of one load.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Written only in a new child, while it has one thread, so `Relaxed` is enough.
static FORKS: AtomicU64 = AtomicU64::new(0);

/// Identifies a process. A forked child's value differs from that of each of its ancestors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Process(pub(crate) u64);

impl Process {
    /// Differs from every real process.
    pub(crate) const NONE: Self = Self(u64::MAX);

    /// This process. Any later fork is noticed.
    pub(crate) fn current() -> Self {
        #[cfg(feature = "std")]
        {
            extern "C" fn count() {
                FORKS.fetch_add(1, Relaxed);
            }
            static COUNT: super::Hooks = super::Hooks::in_child(count);
            COUNT.install();
        }
        Self(FORKS.load(Relaxed))
    }

    #[inline]
    pub(crate) fn is_current(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }
}
