//! Grants for clients that hold no lease: the library's side of `POST /grants`.
//!
//! It is public only so that the command can use it, and is not part of the API.

#[cfg(feature = "cli")]
mod granter;
pub(crate) mod pool;
#[cfg(feature = "cli")]
mod receipt;

#[cfg(feature = "cli")]
pub use granter::{ClientGrant, Granter, Wish};
