//! Lease nodes from any store that can read entries and swap one atomically.
//!
//! Implement [`KeyValue`] for your store, run [`check`] on it in a test, and give it to
//! [`KeyValueStore::new`]. Your code only moves text. Leases, marks, clocks and lost answers are
//! handled here, by the code that the MySQL and Kubernetes stores use too.
//!
//! `examples/own_store.rs` is a whole store, and `docs/own-store.md` has the format of the records.

mod admin;
mod attempt;
mod backend;
mod check;
mod choice;
mod contract;
mod entries;
mod records;
mod session;
#[cfg(test)]
#[path = "../../../tests/unit/key_value.rs"]
pub(crate) mod tests;

pub use backend::KeyValueStore;
pub use check::check;
pub use contract::{Entry, KeyValue, Keys, Reading, Swap};
#[cfg(any(feature = "kubernetes-any-version", feature = "mysql"))]
pub(super) use entries::Entries;
