//! Registers functions for the C library to run at every `fork`.

type Hook = Option<unsafe extern "C" fn()>;

/// Functions to run at every `fork`. Two threads may install them at once, so running twice for
/// one fork must do no harm.
#[cfg_attr(not(unix), allow(dead_code))]
pub(crate) struct Hooks {
    before: Hook,
    in_parent: Hook,
    in_child: Hook,
    // Not a `Once`: a child forked while one is running would wait on it for ever.
    installed: core::sync::atomic::AtomicBool,
}

impl Hooks {
    pub(crate) const fn in_child(hook: extern "C" fn()) -> Self {
        Self {
            before: None,
            in_parent: None,
            in_child: Some(hook),
            installed: core::sync::atomic::AtomicBool::new(false),
        }
    }

    pub(super) const fn around(before: extern "C" fn(), after: extern "C" fn()) -> Self {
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
