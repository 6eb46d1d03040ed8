//! The parts of a generator that need an operating system. `no_os.rs` stands in without `std`.

mod blocking;
mod full_tick;
mod holding;
mod startup;
mod suspend;
mod wait;

pub(super) use holding::{Holding, StoreHealth};
pub(super) use startup::{OsSettings, Startup};
