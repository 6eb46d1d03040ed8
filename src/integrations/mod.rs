//! One file for each outside crate.

pub(crate) mod exports {}
