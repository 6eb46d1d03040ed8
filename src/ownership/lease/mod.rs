//! When to claim, extend and release, and how much to ask for.
//!
//! A state machine with no thread, sleep, randomness or I/O of its own: it is handed a session, a
//! clock and a token. The renewal thread and the fleet simulation both drive it.

#[cfg(test)]
mod tests;

use std::{format, ops::Range, time::Duration};

use crate::{
    clock::Clock,
    engine::{Engine, Rules, View},
    layout::{Node, Tick, millis},
    store::{
        StoreError, StoreErrorKind,
        protocol::{Grant, GrantRequest, Session, Token},
    },
};

/// How far past the word to ask when the word is ahead of the clock. Each crash in a loop puts
/// timestamps this much further ahead; a whole term here would run away.
pub(crate) const MARGIN_MS: u64 = 250;
/// The least time between two renewals, even for callers who wait at the ceiling.
const MIN_PAUSE: Duration = Duration::from_millis(80);
const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// With a 30 s term a grant always has 25 s left: 20 to ride out, and 5 to reconnect.
const RENEWALS_PER_TERM: u32 = 6;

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
    nodes: Range<Node>,
    term: Duration,
    held: Option<(Node, Token)>,
}

impl Lease {
    pub(crate) fn new(nodes: Range<Node>, term: Duration) -> Self {
        Self { nodes, term, held: None }
    }

    /// Makes one call, and passes any grant to the engine: an extension if a node is held, and
    /// otherwise a claim under `new_token`.
    pub(crate) fn renew(
        &mut self,
        session: &mut dyn Session,
        engine: &Engine,
        clock: &impl Clock,
        new_token: Token,
    ) -> (Renewal, Pause) {
        let view = engine.view(clock);
        let token = self.held.map_or(new_token, |(_, token)| token);
        let request = GrantRequest { token, until: self.until(&engine.rules, view), now: view.now };
        let answer = match self.held {
            Some((node, _)) => session.extend(node, request),
            None => session.claim(self.nodes.clone(), request),
        };
        let failed = |error| (Renewal::Failed(error), Pause::exactly(RETRY_PAUSE));
        match answer {
            Ok(Some(grant)) => {
                self.held = Some((grant.node, token));
                engine.grant(grant.node, grant.floor, grant.ceiling);
                let left = time_left(&engine.rules, engine.view(clock));
                let at_most = (left / 3).min(self.term / RENEWALS_PER_TERM).max(MIN_PAUSE);
                (Renewal::Granted(grant), Pause { at_least: MIN_PAUSE, at_most })
            }
            Ok(None) => match self.held.take() {
                Some((node, _)) => (Renewal::Lost(node), Pause::exactly(Duration::ZERO)),
                None => failed(self.pool_full()),
            },
            Err(error) => failed(error),
        }
    }

    /// Closes the engine, so that nobody can mint above the lowered mark, and gives the node back.
    pub(crate) fn release(
        &mut self,
        session: &mut dyn Session,
        engine: &Engine,
    ) -> Result<(), StoreError> {
        let last = engine.close();
        self.held.take().map_or(Ok(()), |(node, token)| session.release(node, token, last))
    }

    /// A term past the clock, or a margin past the word if that is later, as after a long rollback.
    fn until(&self, rules: &Rules, view: View) -> Tick {
        let geometry = &rules.geometry;
        let by_clock = geometry.tick_at(view.now.plus(millis(self.term)));
        let by_word = Tick(rules.position(view).0 + MARGIN_MS.div_ceil(geometry.tick_ms));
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

/// How long ticks can still be opened under the grant, at the pace of real time.
pub(crate) fn time_left(rules: &Rules, view: View) -> Duration {
    let geometry = &rules.geometry;
    let used_until = geometry.end_of(rules.position(view)).max(view.now);
    Duration::from_millis(geometry.end_of(view.grant.ceiling(geometry)).since(used_until))
}
