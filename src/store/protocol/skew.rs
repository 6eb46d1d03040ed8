//! The check of a host's clock against a store's.

use std::{fmt, ops::RangeInclusive, time::Duration};

use super::{GrantRequest, Scope, StoreError, StoreErrorKind, StoreResult};
use crate::layout::{UnixMs, millis};

/// The readings of the store's clock, in Unix ms, at which it may grant `request`.
pub(in crate::store) fn store_times(scope: &Scope, request: &GrantRequest) -> RangeInclusive<u64> {
    let leeway = millis(scope.term) / 2;
    request.now.0.saturating_sub(leeway)..=request.now.plus(leeway).0
}

/// Says why `request` cannot be granted at the store's time `now`, if so. The call lasted for `took`.
pub(in crate::store) fn check(
    store: &impl fmt::Display,
    scope: &Scope,
    request: &GrantRequest,
    now: UnixMs,
    took: Duration,
) -> StoreResult<()> {
    let (allowed, leeway) = (store_times(scope, request), scope.term / 2);
    if allowed.contains(&now.0) {
        return Ok(());
    }
    if now > request.now && now.since(UnixMs(*allowed.end())) <= millis(took) {
        let message = format!(
            "{store}: the request took {took:.0?} and came over half a term ({leeway:?}) late; check the network and the clocks, or raise the term"
        );
        return Err(StoreError::unavailable(message).into_transient());
    }
    let message = format!(
        "{store}: its clock reads {now} and this host's {}, over half a term ({leeway:?}) apart; correct the one that is wrong",
        request.now
    );
    Err(StoreError::new(StoreErrorKind::ClockSkew, message))
}
