//! Why a source gave no node.

use alloc::{format, string::String};
use core::fmt;

use crate::layout::FieldError;

/// A node could not be worked out. The message says which value was wrong, and what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeError(pub(super) String);

impl NodeError {
    /// A value does not fit its field. `remedy` says what to change, other than the layout.
    pub(super) fn too_large(error: FieldError, remedy: &str) -> Self {
        Self(format!("{error}; {remedy}, or use a layout with more bits for it"))
    }
}

impl fmt::Display for NodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl core::error::Error for NodeError {}
