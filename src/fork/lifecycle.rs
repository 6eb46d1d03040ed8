//! Tells a call, at the cost of one load, that no generator has stopped since the last check.

use super::lifecycle_version;
use crate::sync::Ordering::{Acquire, Release};

/// Changes at a fork, and when any generator of the process is closed, suspended or resumed. While
/// it stays the same, a call need not check for any of those.
///
/// The values are spread over all 64 bits, so a lifecycle version plus a clock reading or an address
/// identifies both.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LifecycleVersion(pub(crate) u64);

impl LifecycleVersion {
    /// 2^64 divided by the golden ratio. No small multiple of it is a small number.
    pub(super) const STEP: u64 = 0x9e37_79b9_7f4a_7c15;

    /// Whoever reads a lifecycle version also sees what came before its change (loom: `stopping`).
    #[inline]
    pub(crate) fn current() -> Self {
        Self(lifecycle_version().load(Acquire))
    }

    pub(crate) fn bump() {
        lifecycle_version().fetch_add(Self::STEP, Release);
    }
}
