//! The check of a host's clock against a store's.

use std::{fmt, ops::RangeInclusive, time::Duration};

use super::{Scope, StoreError, StoreErrorKind, StoreResult};
use crate::layout::{UnixMs, millis};

/// The readings of the store's clock, in Unix ms, at which it serves a host whose own reads `host_now`.
pub(in crate::store) fn store_times(scope: &Scope, host_now: UnixMs) -> RangeInclusive<u64> {
    let leeway = millis(scope.term) / 2;
    host_now.0.saturating_sub(leeway)..=host_now.plus(leeway).0
}

/// Says why a call cannot be served at the store's time `now`, if so. The call lasted for `took`.
pub(in crate::store) fn check(
    store: &impl fmt::Display,
    scope: &Scope,
    host_now: UnixMs,
    now: UnixMs,
    took: Duration,
) -> StoreResult<()> {
    let (allowed, leeway) = (store_times(scope, host_now), scope.term / 2);
    if allowed.contains(&now.0) {
        return Ok(());
    }
    if now > host_now && now.since(UnixMs(*allowed.end())) <= millis(took) {
        let message = format!(
            "{store}: the request took {took:.0?} and came over half a term ({leeway:?}) late; check the network and the clocks, or raise the term"
        );
        return Err(StoreError::unavailable(message).into_transient());
    }
    let message = format!(
        "{store}: its clock reads {now} and this host's {}, over half a term ({leeway:?}) apart; correct the one that is wrong",
        host_now
    );
    Err(StoreError::new(StoreErrorKind::ClockSkew, message))
}
