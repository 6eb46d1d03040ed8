//! snowmint's own source, compiled without `std` and on loom's atomics, and the models that run it.
//!
//! Only `sync` and the place of the lifecycle version differ from what ships. Every model runs to its
//! end: none has a limit on time or permutations, which loom would pass silently.

#![cfg(test)]
#![allow(dead_code, unused_imports, reason = "the models use part of the source")]
#![allow(clippy::wrong_self_convention, reason = "it spares exported methods, and none is here")]

extern crate alloc;

#[path = "../../src/build_error.rs"]
mod build_error;
#[path = "../../src/clock/mod.rs"]
mod clock;
#[path = "../../src/engine/mod.rs"]
mod engine;
#[path = "../../src/generator/mod.rs"]
mod generator;
#[path = "../../src/id/mod.rs"]
mod id;
#[path = "../../src/layout/mod.rs"]
mod layout;

#[path = "../../src/fork"]
mod fork {
    mod lifecycle;
    mod process;

    pub(crate) use {lifecycle::LifecycleVersion, process::Process};

    use crate::sync::AtomicU64;

    fn lifecycle_version() -> &'static AtomicU64 {
        loom::lazy_static! {
            static ref VERSION: AtomicU64 = AtomicU64::new(0);
        }
        &VERSION
    }
}

mod sync {
    pub(crate) use loom::sync::atomic::{AtomicU64, Ordering};

    /// A CAS is lost only to one that won, so retries end without a yield, which would hide
    /// schedules from loom.
    pub(crate) fn back_off() {}

    pub(crate) fn brief_pause() {}

    pub(crate) fn out_of_line() {}
}

mod broken;
mod grants;
mod minting;
mod stopping;
mod world;
