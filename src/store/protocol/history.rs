//! What a store that can lose commits remembers about each namespace, and the rule for a loss.
//!
//! No grant reaches further past the store's clock than the greatest term in use. So after a loss,
//! a floor that far past the clock, the *lift*, is above every grant that was forgotten.

use std::fmt;

use super::{DEFAULT_TERM, GrantRequest, Loss, Scope};
use crate::layout::{Geometry, Tick, UnixMs, millis};

const DAY_MS: u64 = 24 * 60 * 60 * 1000;
/// A term stays "in use" for this long after its last holder, so a weekly job's still counts.
const TERM_MEMORY_MS: u64 = 10 * DAY_MS;

/// Its text is part of the stored formats: the four numbers and the identity, with spaces between.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct History {
    /// When the last loss was over, or 0. An owner whose lease had ended by then has lost its node.
    pub(crate) lost_at: UnixMs,
    /// Every claim's floor is at least this time's tick.
    pub(crate) lift: UnixMs,
    pub(crate) greatest_term_ms: u64,
    /// When a holder last had that term, to within a day. It is in the future while the term is new:
    /// see [`Self::new_term_until`].
    term_used_at: UnixMs,
    /// The store's identity when this was written.
    pub(crate) identity: String,
}

/// What a call tells the history.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Caller {
    /// The caller's clock.
    pub(crate) now: UnixMs,
    pub(crate) loss: Option<Loss>,
}

impl From<&GrantRequest> for Caller {
    fn from(request: &GrantRequest) -> Self {
        Self { now: request.now, loss: None }
    }
}

impl History {
    /// For a namespace that has lost nothing.
    pub(crate) fn new(identity: String) -> Self {
        let never = UnixMs(0);
        Self { lost_at: never, lift: never, greatest_term_ms: 0, term_used_at: never, identity }
    }

    /// What must be stored before a call is answered at the store's time `now`.
    ///
    /// `lost` is whether the store's identity has changed. The caller must have passed the clock
    /// check, or a wrong clock would leave a wrong lift behind.
    pub(crate) fn updated(
        &self,
        scope: &Scope,
        Caller { now: host_now, loss }: Caller,
        now: UnixMs,
        lost: bool,
    ) -> Self {
        let (mut next, term_ms) = (self.clone(), millis(scope.term));
        let (greatest_ms, unused_ms) = (self.greatest_term_ms, now.0.abs_diff(self.term_used_at.0));
        let lift = self.least_floor(&scope.layout.geometry);
        let unknown_loss = loss.filter(|it| it.ceiling > lift || it.greatest_term_ms > greatest_ms);
        let is_due_for_refresh = term_ms == greatest_ms && unused_ms > DAY_MS;
        let is_given_up = unused_ms > TERM_MEMORY_MS && self.lift <= now;
        if lost || unknown_loss.is_some() {
            // The record of the greatest term may be among the lost writes.
            let reported_ms = loss.map_or(0, |loss| loss.greatest_term_ms);
            next.greatest_term_ms = greatest_ms.max(term_ms).max(reported_ms);
            next.term_used_at = now;
            // A promoted server's clock may be behind the old one's, and the host's then helps.
            next.note_loss(now.max(host_now));
            if !lost {
                // Only a holder saw this loss, so others may have claimed since, with no lift. They
                // cannot be told from the survivors, so every owner loses its node.
                next.lost_at = next.lift;
            }
        } else if term_ms > greatest_ms && greatest_ms > 0 {
            if self.new_term_until(now).is_none() {
                next.greatest_term_ms = term_ms.min(2 * greatest_ms);
                next.term_used_at = now.plus(greatest_ms.min(millis(DEFAULT_TERM)));
            }
        } else if greatest_ms == 0 || is_due_for_refresh || is_given_up {
            (next.greatest_term_ms, next.term_used_at) = (term_ms, now);
        }
        next
    }

    /// A fail-over can lose the record of a longer term, and would then lift by the old one. So a
    /// term at most doubles in one step, and until this time grants reach only half as far as it.
    pub(crate) fn new_term_until(&self, now: UnixMs) -> Option<UnixMs> {
        let is_new = (1..=millis(DEFAULT_TERM)).contains(&self.term_used_at.since(now));
        is_new.then_some(self.term_used_at)
    }

    /// How far past the store's time `now` a grant may reach.
    pub(crate) fn reach_ms(&self, now: UnixMs) -> u64 {
        self.greatest_term_ms / if self.new_term_until(now).is_some() { 2 } else { 1 }
    }

    /// Whether an owner keeps its node after the last loss. One whose lease had ended by then does
    /// not, because another's claim may be among the lost writes. That cannot harm an owner whose
    /// floor is at the lift or above.
    pub(crate) fn spares(&self, geometry: &Geometry, expiry: UnixMs, floor: Tick) -> bool {
        expiry > self.lost_at || floor >= self.least_floor(geometry)
    }

    /// Any grant that was made before `time` may have been forgotten.
    pub(crate) fn note_loss(&mut self, time: UnixMs) {
        self.lost_at = self.lost_at.max(time);
        self.lift = self.lift.max(time.plus(self.greatest_term_ms));
    }

    /// The lift, as a tick.
    pub(crate) fn least_floor(&self, geometry: &Geometry) -> Tick {
        geometry.nearest_tick(self.lift)
    }

    /// Takes back a lift that a wrong clock put later than `latest`.
    pub(crate) fn reset(&mut self, now: UnixMs, latest: UnixMs) {
        (self.lost_at, self.lift) = (self.lost_at.min(now), self.lift.min(latest));
    }

    /// `None` if the text is damaged.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let mut words = text.splitn(5, ' ');
        let mut number = || words.next()?.parse().ok();
        Some(Self {
            lost_at: UnixMs(number()?),
            lift: UnixMs(number()?),
            greatest_term_ms: number()?,
            term_used_at: UnixMs(number()?),
            identity: words.next()?.into(),
        })
    }
}

/// The first number has a fixed width, so the greatest text is that of the latest loss.
impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { lost_at, lift, greatest_term_ms, term_used_at, identity } = self;
        write!(f, "{:019} {} {greatest_term_ms} {} {identity}", lost_at.0, lift.0, term_used_at.0)
    }
}

#[cfg(test)]
#[path = "../../../tests/unit/history.rs"]
mod tests;
