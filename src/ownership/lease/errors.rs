//! What the lease says when a store answers, but with no grant that can be used.

use std::ops::Range;

use crate::{
    layout::{Geometry, Node, Tick},
    store::{StoreError, StoreErrorKind, StoreResult, protocol::Grant},
};

/// Refuses a grant that no store should have made.
pub(super) fn check(grant: &Grant, asked: &Range<Node>, geometry: &Geometry) -> StoreResult<()> {
    let Grant { node, floor, ceiling, .. } = *grant;
    let fault = if !asked.contains(&node) {
        "was not asked for"
    } else if floor > ceiling {
        "has a floor above its mark"
    } else if ceiling > geometry.last_tick() {
        "has a mark past the layout's last tick"
    } else {
        return Ok(());
    };
    let message =
        format!("the store granted node {}, which {fault}; restore the store's records", node.0);
    Err(StoreError::new(StoreErrorKind::Damaged, message))
}

pub(super) fn pool_full(nodes: &Range<Node>) -> StoreError {
    let (start, end) = (nodes.start.0, nodes.end.0);
    let message = if end - start == 1 {
        format!(
            "the pool is full: node {start} is held by another generator; stop that one, or ask for a range of nodes"
        )
    } else {
        format!(
            "the pool is full: all of the nodes {start}..{end} are held; stop a holder, or widen the range"
        )
    };
    StoreError::new(StoreErrorKind::PoolFull, message).into_transient()
}

pub(super) fn unreported_loss(cause: StoreError) -> StoreError {
    let message = format!(
        "the store has lost data, and could not be told so: {cause}; IDs can repeat unless another holder tells it, \
         or no generator starts for a term"
    );
    cause.with_message(message)
}

pub(super) fn stalled(
    geometry: &Geometry,
    Node(node): Node,
    reached: Tick,
    limit: Tick,
) -> StoreError {
    let [reached, limit] =
        [reached, limit].map(|tick| geometry.start_of(tick.min(geometry.last_tick())));
    let message = format!(
        "IDs of node {node} may reach {reached}, but the store's clock lets it grant only up to {limit}; \
         if that clock is behind, correct it, and if it was ahead, restart this process or run `snowmint repair reset`"
    );
    StoreError::new(StoreErrorKind::ClockSkew, message)
}
