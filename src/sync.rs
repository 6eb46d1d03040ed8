//! The atomics and the back-off that the engine runs on.
//!
//! `loom-tests` compiles the same engine with loom's in place of this file.

pub(crate) use core::sync::atomic::{AtomicU64, Ordering};

use crossbeam_utils::Backoff;

/// A pause in which a thread that mints flat out takes several IDs, and any other takes at most one.
#[inline]
pub(crate) fn brief_pause() {
    for _ in 0..4 {
        core::hint::spin_loop();
    }
}

/// Stands aside after a lost CAS, so that the winner keeps the cache line for a run of IDs.
pub(crate) fn back_off() {
    // Each `spin` pauses twice as long as the one before. One short pause would have the
    // threads trade the line on every ID, at a third of the rate.
    const DOUBLINGS: u32 = 6;
    let backoff = Backoff::new();
    for _ in 0..DOUBLINGS {
        backoff.spin();
    }
}

/// Has the compiler move the branch that calls it aside, so that the other one runs straight on.
/// A lone call finds the branch predictor cold, and pays for each jump that it takes.
#[cold]
#[inline]
pub(crate) fn out_of_line() {}
