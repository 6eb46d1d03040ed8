//! Runs the examples of the pages that need this package's dependencies. The tests are in `tests/`.

#![cfg(doctest)]

#[doc = include_str!("../../../docs/databases.md")]
mod databases {}
#[doc = include_str!("../../../docs/schemas.md")]
mod schemas {}
