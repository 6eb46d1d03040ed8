//! Lock-free 64-bit Snowflake IDs that do not repeat.

#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

pub mod clock;
mod engine;
mod fork;
mod generator;
mod id;
mod integrations;
mod layout;
#[cfg(feature = "std")]
mod lease;
pub mod node;
#[cfg(all(test, feature = "std"))]
mod simulation;
#[cfg(feature = "std")]
pub mod store;
mod sync;

pub use engine::{MintError, Rollback};
pub use generator::{Block, BuildError, Builder, Generator, Health, Local};
pub use id::exports::*;
#[allow(unused_imports)]
pub use integrations::exports::*;
pub use layout::{FieldError, Layout, LayoutBuilder, LayoutError, ParseLayoutError, Parts};
