//! Keeps a forked child from minting its parent's IDs, and from inheriting a held lock.

#[cfg(feature = "std")]
mod gate;
#[cfg(feature = "std")]
mod hooks;
mod lifecycle;
mod process;

#[cfg(feature = "_remote")]
pub(crate) use gate::{begin_lookup, end_lookup};
pub(crate) use lifecycle::LifecycleVersion;
pub(crate) use process::Process;
use process::lifecycle_version;
#[cfg(feature = "std")]
pub(crate) use {gate::postpone, hooks::Hooks};
