//! A node that someone assigned, written as a number.

use alloc::format;

use super::{NodeError, input};
use crate::layout::Layout;

/// Reads a node that is written as a decimal number, as in a flag, a setting or a file.
///
/// ```
/// use snowmint::{Layout, node};
///
/// assert_eq!(node::from_text(&Layout::CLASSIC, "7\r\n"), Ok(7));
/// assert!(node::from_text(&Layout::CLASSIC, "1024").is_err());
/// ```
///
/// # Errors
///
/// If the text is empty, is not a whole number, or does not fit the layout.
pub fn from_text(layout: &Layout, text: &str) -> Result<u64, NodeError> {
    let (text, last) = (input::trimmed(text)?, layout.node_count() - 1);
    let node = text.parse().map_err(|_| {
        NodeError(format!("{text:?} is no node; give a whole number from 0 to {last}"))
    })?;
    input::fitting(layout, node, "give a lower one")
}

/// The node in the environment variable `name`, read as by [`from_text`].
///
/// ```
/// use snowmint::{Layout, node};
///
/// let error = node::from_env(&Layout::CLASSIC, "ORDERS_NODE").unwrap_err();
/// assert!(error.to_string().starts_with("the variable ORDERS_NODE is not set"));
/// ```
///
/// # Errors
///
/// If the variable is not set, or [`from_text`] refuses its value.
#[cfg(feature = "std")]
pub fn from_env(layout: &Layout, name: &str) -> Result<u64, NodeError> {
    input::from_variable(name, "a node that no other process has", |text| from_text(layout, text))
}
