//! Runs the examples of the page that needs this package's dependencies. The tests are in `tests/`.

#![cfg(doctest)]

#[doc = include_str!("../../../docs/databases.md")]
mod databases {}
