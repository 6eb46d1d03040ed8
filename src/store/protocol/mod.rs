//! The rules that every store keeps, and their words. Nothing here does I/O.
//!
//! A node has a *mark*: the highest tick ever granted on it. A claim takes the mark as its floor
//! and raises it, durably, before answering. So two holders' ranges never overlap, whatever their
//! clocks say and however late they learn of each other.
//!
//! The items are `pub` only so that the sealed trait can name them; no path exports them.

mod backend;
mod error;
mod history;
mod namespace;
mod reservation;
mod session;
pub(super) mod skew;

use std::time::Duration;

pub use self::error::{StoreError, StoreErrorKind};
pub(crate) use self::{
    backend::{Backend, Change, Contents, HasBackend, Sealed},
    error::StoreResult,
    history::{Caller, History},
    namespace::Namespace,
    reservation::Relabel,
    session::{Extension, Found, Grant, GrantRequest, Loss, Scope, Session, Token},
};
use crate::layout::{UnixMs, millis};

/// No generator has a longer term.
pub(crate) const LONGEST_TERM: Duration = Duration::from_secs(24 * 60 * 60);

/// An expiry that is further ahead than this was written under a wrong clock, and counts as passed.
pub(crate) const IMPOSSIBLE_EXPIRY: Duration = Duration::from_secs(LONGEST_TERM.as_secs() + 60);

/// Whether a lease with this expiry still keeps its node from others.
pub(crate) fn is_running(expiry: UnixMs, now: UnixMs) -> bool {
    (1..=millis(IMPOSSIBLE_EXPIRY)).contains(&expiry.since(now))
}

/// For a store on a server. It is long enough to ride out an outage of 20 s.
pub(crate) const DEFAULT_TERM: Duration = Duration::from_secs(30);

/// A holder renews at least this often, whatever its term. So it soon learns of a loss, and an
/// operator can tell it from a dead one.
pub(crate) const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// How long one call to a server may take, connecting included. A 30 s grant that has lasted
/// through 20 s of an outage has 5 s left: enough for a call that was sent too early, and the next.
pub(crate) const CALL_LIMIT: Duration = Duration::from_secs(3);
