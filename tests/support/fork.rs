//! Runs part of a test in a forked child.

#![allow(unsafe_code, reason = "fork has no safe wrapper")]

use std::panic::{AssertUnwindSafe, catch_unwind};

/// A forked child that has not been waited for.
pub struct Forked(libc::pid_t);

/// Runs `child` in a copy of this process. It is killed after half a minute.
pub fn fork(child: impl FnOnce()) -> Forked {
    // SAFETY: the child runs only `child`, and leaves without the parent's exit handlers.
    unsafe {
        let pid = libc::fork();
        assert!(pid >= 0);
        if pid == 0 {
            libc::alarm(30);
            libc::_exit(catch_unwind(AssertUnwindSafe(child)).is_err().into());
        }
        Forked(pid)
    }
}

impl Forked {
    #[track_caller]
    pub fn assert_passed(self) {
        let mut status = -1;
        // SAFETY: `status` is valid to write.
        unsafe { libc::waitpid(self.0, &raw mut status, 0) };
        assert_eq!(status, 0, "the child failed (256) or hung (14)");
    }
}
