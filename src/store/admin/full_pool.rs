//! Why a claim found no node, if reservations are part of the cause.

use std::ops::Range;

use super::handover::Label;
use crate::{
    layout::Node,
    store::protocol::{Backend, Namespace, StoreError, StoreErrorKind},
};

/// `None` if none of the nodes is reserved, or the store cannot be read.
pub(crate) fn explain_full_pool(
    store: &dyn Backend,
    namespace: &Namespace,
    nodes: &Range<Node>,
) -> Option<StoreError> {
    let records = store.read_namespace(namespace).ok()??.nodes;
    let asked = records.iter().filter(|record| nodes.contains(&record.node));
    let reasons = Vec::from_iter(asked.filter_map(|record| record.reservation()));
    let (Range { start: Node(start), end: Node(end) }, reserved) = (nodes, reasons.len() as u64);
    let held = end - start - reserved;
    let is_gone = |reason: &&&str| matches!(Label::of(Some(reason)), Label::Gone { .. });
    let reason = reasons.iter().find(is_gone).or(reasons.first())?;
    let label = Label::of(Some(reason));
    let remedy = match label {
        Label::Gone { to, .. } => {
            format!("the namespace is moving or has moved to {to}, so use that store")
        }
        Label::Awaited { .. } => "they have not moved to this store yet, so finish the move".into(),
        _ => format!("one reason is {reason:?}, so ask for other nodes"),
    };
    let message = format!(
        "the pool is full: of the nodes {start}..{end}, {held} are held and {reserved} are reserved; {remedy}"
    );
    let error = StoreError::new(StoreErrorKind::PoolFull, message);
    let may_pass = held > 0 || matches!(label, Label::Awaited { .. });
    Some(if may_pass { error.into_transient() } else { error })
}
