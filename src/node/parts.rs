//! Nodes from named parts, such as a datacenter and a worker.

use alloc::{format, vec, vec::Vec};
use core::ops::Range;

use super::{NodeError, input};
use crate::layout::{FieldError, Layout};

/// Joins the named parts of a node into one number. The parts may be in any order.
///
/// ```
/// use snowmint::{Layout, node};
///
/// assert_eq!(node::from_parts(&Layout::TWITTER, &[("datacenter", 2), ("worker", 5)]), Ok(69));
/// ```
///
/// # Errors
///
/// If a part is missing, unknown, given twice or too large.
pub fn from_parts(layout: &Layout, parts: &[(&str, u64)]) -> Result<u64, NodeError> {
    first_node(layout, parts, layout.node_parts().count())
}

/// The range of all nodes whose highest parts have these values, such as the nodes of one
/// datacenter. Pass it to [`Builder::nodes`](crate::Builder::nodes).
///
/// ```
/// use snowmint::{Layout, node};
///
/// assert_eq!(node::range_of(&Layout::TWITTER, &[("datacenter", 2)]), Ok(64..96));
/// ```
///
/// # Errors
///
/// If a part is unknown, given twice or too large, or if a higher part is left out. Without the
/// higher part, the nodes would not form one range.
pub fn range_of(layout: &Layout, parts: &[(&str, u64)]) -> Result<Range<u64>, NodeError> {
    let first = first_node(layout, parts, parts.len())?;
    let open_bits: u64 = layout.node_parts().skip(parts.len()).map(|(_, span)| span.mask).sum();
    Ok(first..first + open_bits + 1)
}

/// The lowest node with the `given` parts, which must be the layout's `count` highest parts.
fn first_node(layout: &Layout, given: &[(&str, u64)], count: usize) -> Result<u64, NodeError> {
    let known: Vec<_> = layout.node_parts().map(|(name, _)| name).collect();
    let refuse = |why| NodeError(format!("{why}; the node's parts are {known:?}, from the top"));
    let mut values = vec![None; known.len()];
    for &(name, number) in given {
        let name = input::trimmed(name)?;
        let index = known.iter().position(|part| part.eq_ignore_ascii_case(name));
        let index = index.ok_or_else(|| refuse(format!("the layout has no part {name:?}")))?;
        if values[index].replace(number).is_some() {
            return Err(refuse(format!("the part {name:?} is given twice")));
        }
    }
    let placed = layout.node_parts().zip(values).take(count).map(|((name, span), number)| {
        let number = number.ok_or_else(|| refuse(format!("give the part {name:?} too")))?;
        let fitting = FieldError::check(name, number, span.max());
        Ok(span.place(fitting.map_err(|error| NodeError::too_large(error, "give a lower one"))?))
    });
    placed.sum()
}
