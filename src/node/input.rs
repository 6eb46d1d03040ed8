//! The steps that the sources share: reading a variable, trimming a text and checking a number.

use alloc::format;

use super::NodeError;
use crate::layout::Layout;

/// Longer text is refused unread. No host name, number or network is this long.
const MAX_LEN: usize = 512;

/// Gives the value of the variable `name` to `read`, and names the variable in any error. `wanted`
/// tells the user what to set it to.
#[cfg(feature = "std")]
pub(super) fn from_variable(
    name: &str,
    wanted: &str,
    read: impl FnOnce(&str) -> Result<u64, NodeError>,
) -> Result<u64, NodeError> {
    let text = std::env::var_os(name)
        .ok_or_else(|| NodeError(format!("the variable {name} is not set; set it to {wanted}")))?;
    read(&text.to_string_lossy()).map_err(|error| NodeError(format!("{name}: {error}")))
}

/// `text` without the spaces, quotes or byte-order mark around it.
pub(super) fn trimmed(text: &str) -> Result<&str, NodeError> {
    match text.len() {
        ..=MAX_LEN => Ok(crate::id::unwrapped(text)),
        len => Err(NodeError(format!("the text has {len} bytes, and the limit is {MAX_LEN}"))),
    }
}

/// Returns `node`, or an error that suggests `remedy` if the layout has no such node.
pub(super) fn fitting(layout: &Layout, node: u64, remedy: &str) -> Result<u64, NodeError> {
    layout.check_node(node).map(|node| node.0).map_err(|error| NodeError::too_large(error, remedy))
}
