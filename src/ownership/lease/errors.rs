//! What the lease says when a store answers, but has nothing to grant.

use std::{format, ops::Range};

use crate::{
    layout::{Geometry, Node, Tick},
    store::{StoreError, StoreErrorKind},
};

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
