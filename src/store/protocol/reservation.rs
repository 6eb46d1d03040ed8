//! A reserved node is one that the store will not grant.
//!
//! Its record has the layout's last tick as its mark, so that no release can mint on it. The true
//! mark and the reason are kept beside that, each store in its own way.

use super::Token;
use crate::layout::{Node, Tick};

impl Token {
    /// Stands as the owner of a reserved node, whose floor is then its true mark.
    pub(crate) const RESERVED: Self = Self(0);
}

/// Reserves a node, opens it, or changes its reason, in one atomic step. It has no effect if the
/// node has a live holder, or another reason than `from`. Any expired owner loses the node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Relabel {
    pub(crate) node: Node,
    /// `None`, here and in `to`, stands for a node that is not reserved.
    pub(crate) from: Option<String>,
    pub(crate) to: Option<String>,
    /// The node's true mark is raised to this, and never lowered.
    pub(crate) mark: Tick,
}
