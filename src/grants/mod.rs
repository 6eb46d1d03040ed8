//! The leases of the service's clients: the library's side of `POST /grants` and `DELETE /grants`.
//!
//! A client's lease is the same `Lease` as a process's. Its state
//! travels in the client's receipt, so the service keeps nothing, and any copy can answer.
//!
//! It is public only so that the command can use it, and is not part of the API.

mod attempts;
#[cfg(feature = "cli")]
mod leases;
pub(crate) mod pool;
pub(crate) mod receipt;

#[cfg(feature = "cli")]
pub use leases::{Asked, ClientGrant, ClientLeases, Connection, Request};
