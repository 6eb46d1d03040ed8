//! Tells a forked child from its parent for the price of one load, and keeps locks out of a fork.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Written only in a new child, while it has one thread, so `Relaxed` is enough.
static FORKS: AtomicU64 = AtomicU64::new(0);

/// Names one process in a line of forks: a child's differs from each of its ancestors'.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Process(pub(crate) u64);

impl Process {
    /// This process. Any later fork is noticed.
    pub(crate) fn current() -> Self {
        #[cfg(feature = "std")]
        {
            extern "C" fn count() {
                FORKS.fetch_add(1, Relaxed);
            }
            static COUNT: Hooks = Hooks::in_child(count);
            COUNT.install();
        }
        Self(FORKS.load(Relaxed))
    }

    #[inline]
    pub(crate) fn is_current(self) -> bool {
        self.0 == FORKS.load(Relaxed)
    }
}

#[cfg(feature = "std")]
type Hook = Option<unsafe extern "C" fn()>;

/// Functions to run at every `fork`. They must bear running twice for one fork.
#[cfg(feature = "std")]
#[cfg_attr(not(unix), allow(dead_code))]
pub(crate) struct Hooks {
    before: Hook,
    in_parent: Hook,
    in_child: Hook,
    // Not a `Once`: a child forked while one is running would wait on it for ever.
    installed: core::sync::atomic::AtomicBool,
}

#[cfg(feature = "std")]
impl Hooks {
    pub(crate) const fn in_child(hook: extern "C" fn()) -> Self {
        Self {
            before: None,
            in_parent: None,
            in_child: Some(hook),
            installed: core::sync::atomic::AtomicBool::new(false),
        }
    }

    const fn around(before: extern "C" fn(), after: extern "C" fn()) -> Self {
        Self { before: Some(before), in_parent: Some(after), ..Self::in_child(after) }
    }

    pub(crate) fn install(&self) {
        use core::sync::atomic::Ordering::{Acquire, Release};
        if self.installed.load(Acquire) {
            return;
        }
        #[cfg(unix)]
        {
            // SAFETY: the constructors take only safe functions, and those never unload.
            #[allow(unsafe_code)]
            let status =
                unsafe { libc::pthread_atfork(self.before, self.in_parent, self.in_child) };
            // The one failure is ENOMEM, which Rust treats as fatal everywhere else too.
            assert_eq!(status, 0, "no memory to register a fork handler");
        }
        self.installed.store(true, Release);
    }
}

/// Makes any `fork` wait until the guard is dropped.
///
/// A fork copies a lock but not the thread that holds it, so the child would wait for ever. Take
/// this around every process-wide lock that a child may need.
#[cfg(feature = "std")]
pub(crate) fn postpone() -> std::sync::MutexGuard<'static, ()> {
    use std::{
        cell::Cell,
        sync::{Mutex, MutexGuard, PoisonError},
    };

    static GATE: Mutex<()> = Mutex::new(());
    std::thread_local!(static HELD: Cell<Option<MutexGuard<'static, ()>>> = const { Cell::new(None) });

    fn lock() -> MutexGuard<'static, ()> {
        GATE.lock().unwrap_or_else(PoisonError::into_inner)
    }
    // The forking thread takes the gate first, and then lets go of it in both processes.
    extern "C" fn hold() {
        let _ = HELD.try_with(|held| held.set(Some(held.take().unwrap_or_else(lock))));
    }
    extern "C" fn let_go() {
        let _ = HELD.try_with(Cell::take);
    }
    static HOLD_OVER_FORKS: Hooks = Hooks::around(hold, let_go);

    HOLD_OVER_FORKS.install();
    lock()
}
