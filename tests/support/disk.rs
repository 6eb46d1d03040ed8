//! Makes this process's disk slow or full, by standing in for libc's `fsync` and `fdatasync`.

#![cfg(target_os = "linux")]
#![allow(unsafe_code, reason = "replacing a C function takes an unmangled name")]

use std::{
    ffi::c_int,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    thread,
    time::Duration,
};

/// How long each flush takes, besides the disk's own time.
pub static DELAY_MS: AtomicU64 = AtomicU64::new(0);
/// Whether each flush fails with `ENOSPC`.
pub static FULL: AtomicBool = AtomicBool::new(false);
/// How many flushes have begun.
pub static FLUSHES: AtomicU64 = AtomicU64::new(0);

#[unsafe(no_mangle)]
extern "C" fn fsync(descriptor: c_int) -> c_int {
    FLUSHES.fetch_add(1, SeqCst);
    thread::sleep(Duration::from_millis(DELAY_MS.load(SeqCst)));
    // SAFETY: `errno` is this thread's own, and the system call takes any number.
    unsafe {
        if FULL.load(SeqCst) {
            *libc::__errno_location() = libc::ENOSPC;
            return -1;
        }
        libc::syscall(libc::SYS_fsync, descriptor) as c_int
    }
}

#[unsafe(no_mangle)]
extern "C" fn fdatasync(descriptor: c_int) -> c_int {
    fsync(descriptor)
}
