//! When to claim, extend and release, and how much to ask for.
//!
//! A pure state machine: it is told the time and handed a session, and returns what happened.
//! The renewal thread and the fleet simulation both drive it.

use std::{format, ops::Range, time::Duration};

use crate::{
    layout::{Geometry, Node, Tick, UnixMs, millis},
    store::{
        StoreError, StoreErrorKind,
        protocol::{Ask, Grant, Session, Token},
    },
};

/// How far past the word to ask when the word is ahead of the clock. Each crash in a loop puts
/// timestamps this much further ahead; a whole term here would run away.
const MARGIN_MS: u64 = 250;
/// The least time between two renewals, even for callers who wait at the ceiling.
const MIN_PAUSE: Duration = Duration::from_millis(80);
const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// With a 30 s term a grant always has 25 s left: 20 to ride out, and 5 to reconnect.
const RENEWALS_PER_TERM: u32 = 6;

/// Where minting stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Progress {
    pub(crate) now: UnixMs,
    /// The word's tick, or the floor if that is higher.
    pub(crate) position: Tick,
}

/// What a renewal came to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Renewal {
    Granted(Grant),
    /// The node has gone to another. Its last grant stays safe to use up.
    Lost(Node),
    Failed(StoreError),
}

/// The time until the next renewal: `at_most`, or `at_least` if a caller meets the ceiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pause {
    pub(crate) at_least: Duration,
    pub(crate) at_most: Duration,
}

impl Pause {
    pub(crate) const BRIEF: Self = Self::exactly(MIN_PAUSE);

    const fn exactly(pause: Duration) -> Self {
        Self { at_least: pause, at_most: pause }
    }
}

#[derive(Debug)]
pub(crate) struct Lease {
    geometry: Geometry,
    nodes: Range<Node>,
    term: Duration,
    lead_ms: u64,
    held: Option<(Node, Token)>,
}

impl Lease {
    pub(crate) fn new(
        geometry: Geometry,
        nodes: Range<Node>,
        term: Duration,
        lead_ms: u64,
    ) -> Self {
        Self { geometry, nodes, term, lead_ms, held: None }
    }

    /// Makes one call: an extension if a node is held, and otherwise a claim under `new_token`.
    pub(crate) fn renew(
        &mut self,
        session: &mut dyn Session,
        progress: Progress,
        new_token: Token,
    ) -> Renewal {
        let ask = |token| Ask { token, until: self.until(progress), now: progress.now };
        let (token, answer) = match self.held {
            Some((node, token)) => (token, session.extend(node, ask(token))),
            None => (new_token, session.claim(self.nodes.clone(), ask(new_token))),
        };
        match answer {
            Ok(Some(grant)) => {
                self.held = Some((grant.node, token));
                Renewal::Granted(grant)
            }
            Ok(None) => match self.held.take() {
                Some((node, _)) => Renewal::Lost(node),
                None => Renewal::Failed(self.pool_full()),
            },
            Err(error) => Renewal::Failed(error),
        }
    }

    /// How long to rest after `renewal`.
    pub(crate) fn pause(&self, renewal: &Renewal, progress: Progress) -> Pause {
        match renewal {
            Renewal::Granted(grant) => {
                let left = time_left(&self.geometry, grant.ceiling, progress);
                let at_most = (left / 3).min(self.term / RENEWALS_PER_TERM).max(MIN_PAUSE);
                Pause { at_least: MIN_PAUSE, at_most }
            }
            Renewal::Lost(_) => Pause::exactly(Duration::ZERO),
            Renewal::Failed(_) => Pause::exactly(RETRY_PAUSE),
        }
    }

    /// Gives the node back. The word must be closed, and `last` the highest tick it had.
    pub(crate) fn release(self, session: &mut dyn Session, last: Tick) -> Result<(), StoreError> {
        self.held.map_or(Ok(()), |(node, token)| session.release(node, token, last))
    }

    /// A term past the clock, or a margin past the word if that is later, as after a long rollback.
    fn until(&self, progress: Progress) -> Tick {
        let geometry = &self.geometry;
        let by_clock = geometry.tick_at(progress.now.plus(self.lead_ms).plus(millis(self.term)));
        let by_word = Tick(progress.position.0 + MARGIN_MS.div_ceil(geometry.tick_ms));
        by_clock.max(by_word).min(geometry.last_tick())
    }

    fn pool_full(&self) -> StoreError {
        let (start, end) = (self.nodes.start.0, self.nodes.end.0);
        let message = if end - start == 1 {
            format!(
                "the pool is full: node {start} is held by another generator; stop that one, or ask for a range of nodes"
            )
        } else {
            format!(
                "the pool is full: all of the nodes {start}..{end} are held; stop a holder, or widen the range"
            )
        };
        StoreError::new(StoreErrorKind::PoolFull, message)
    }
}

/// How long ticks can still be opened under `ceiling`, at the pace of real time.
pub(crate) fn time_left(geometry: &Geometry, ceiling: Tick, progress: Progress) -> Duration {
    let used_until = geometry.end_of(progress.position).max(progress.now);
    Duration::from_millis(geometry.end_of(ceiling.min(geometry.last_tick())).since(used_until))
}
