//! Tells a forked child from its parent, at the cost of one load.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Identifies a process. A forked child's value differs from that of each of its ancestors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Process(pub(crate) u64);

impl Process {
    /// Differs from every real process.
    pub(crate) const NONE: Self = Self(u64::MAX);

    /// This process. Any later fork is noticed.
    pub(crate) fn current() -> Self {
        #[cfg(feature = "std")]
        watched::name_this_process();
        Self(slot().load(Relaxed))
    }

    #[inline]
    pub(crate) fn is_current(self) -> bool {
        self.0 == slot().load(Relaxed)
    }
}

/// Holds the process's lifecycle version. It shares the slot's page, and so is zero in a new child too.
#[inline]
pub(super) fn lifecycle_version() -> &'static AtomicU64 {
    &MEMORY.0[SLOTS / 2 + 1]
}

/// Holds this process's value. In a new child it is zero, until the child first asks for its own.
/// It is written after the process's first lifecycle version.
#[inline]
fn slot() -> &'static AtomicU64 {
    &MEMORY.0[SLOTS / 2]
}

/// Linux can zero a page in every child, however the child was made. The page that holds the slot
/// lies wholly inside this array for any page size up to 64 KiB. The rest is never touched, and so
/// takes no memory.
static MEMORY: Memory = Memory([const { AtomicU64::new(0) }; SLOTS]);
const SLOTS: usize = if cfg!(all(feature = "std", target_os = "linux")) { 16 * 1024 } else { 4 };

/// The alignment keeps the slot and the lifecycle version on one page.
#[repr(align(16))]
struct Memory([AtomicU64; SLOTS]);

#[cfg(feature = "std")]
mod watched {
    use core::sync::atomic::{
        AtomicU32,
        Ordering::{Acquire, Relaxed, Release},
    };

    use super::{lifecycle_version, slot};
    use crate::fork::{Hooks, LifecycleVersion};

    /// A child inherits this, so its count is above any of its ancestors'.
    static NAMED: AtomicU32 = AtomicU32::new(0);

    /// WASI has no forks, and asking it for a process ID panics.
    fn process_id() -> u32 {
        if cfg!(target_os = "wasi") { 1 } else { std::process::id() }
    }

    /// A value is a count in its high half, and the process's ID in its low half.
    fn is_ours(value: u64) -> bool {
        value != 0 && value as u32 == process_id()
    }

    pub(super) fn name_this_process() {
        let old = slot().load(Acquire);
        if is_ours(old) {
            return;
        }
        static FORGET_PARENT: Hooks = Hooks::in_child(forget_parent);
        FORGET_PARENT.install();
        #[cfg(target_os = "linux")]
        wipe_on_fork();
        let new = u64::from(NAMED.fetch_add(1, Relaxed) + 1) << 32 | u64::from(process_id());
        // The lifecycle version must not be zero, nor one that an ancestor had.
        lifecycle_version().fetch_add(new.wrapping_mul(LifecycleVersion::STEP), Relaxed);
        // It fails if another thread has named the process meanwhile.
        let _ = slot().compare_exchange(old, new, Release, Acquire);
    }

    /// Another library's handler may have run first in the child, and built a generator there.
    extern "C" fn forget_parent() {
        if !is_ours(slot().load(Relaxed)) {
            slot().store(0, Relaxed);
            lifecycle_version().store(0, Relaxed);
        }
    }

    /// This also covers `_Fork` and a raw `clone`, which run no handlers. Linux before 4.14 refuses
    /// it, and only the handler is left.
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code, reason = "std has no madvise")]
    fn wipe_on_fork() {
        // SAFETY: `sysconf` takes a plain number.
        let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        if (1..=size_of_val(&super::MEMORY) / 2).contains(&page_size) {
            let start =
                super::MEMORY.0.as_ptr().with_addr(slot().as_ptr().addr() / page_size * page_size);
            // SAFETY: the page lies inside `MEMORY`, whose atomics may all be zero.
            unsafe { libc::madvise(start.cast_mut().cast(), page_size, libc::MADV_WIPEONFORK) };
        }
    }
}
