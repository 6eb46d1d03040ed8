//! When to claim, extend and release, and how much to ask for.
//!
//! A state machine with no thread, sleep, randomness or I/O of its own: it is handed a session, a
//! clock and a token. The renewal thread and the fleet simulation both drive it.

mod errors;
mod retry;
#[cfg(test)]
mod tests;

use std::{ops::Range, time::Duration};

use self::retry::Retries;
use crate::{
    clock::Clock,
    engine::{Engine, Rules, View},
    layout::{Node, Tick, UnixMs, millis},
    store::{
        StoreError,
        protocol::{Grant, GrantRequest, LONGEST_PAUSE, Session, Token},
    },
};

/// How far past the last ID to ask when that is ahead of the clock. Each crash in a loop puts
/// timestamps this much further ahead. With a whole term here they would run away.
const MARGIN_MS: u64 = 250;
/// The least time between two renewals, even for callers who wait at the ceiling.
const MIN_PAUSE: Duration = Duration::from_millis(80);

/// With a 30 s term a grant always has 25 s left: 20 for an outage, and 5 to reconnect.
const RENEWALS_PER_TERM: u32 = 6;
/// IDs that are further than this past what the store can grant show a wrong clock.
const TOLERANCE_MS: u64 = 1000;

/// What a renewal came to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Renewal {
    Granted(Grant),
    /// The store no longer knows this holder as the node's owner. The next renewal claims again.
    Lost(Node),
    /// The node was given back, to lower a mark that a wrong clock had raised.
    Returned(Node),
    /// The store answered, but by its clock it cannot grant anything above `reached` yet.
    Stalled {
        reached: Tick,
        error: StoreError,
    },
    Failed(StoreError),
}

impl Renewal {
    /// Keeps `error` at the reason why the grant is not being extended.
    pub(crate) fn update_error(&self, error: &mut Option<StoreError>) {
        match self {
            Self::Granted(_) => *error = None,
            Self::Lost(_) | Self::Returned(_) => {}
            Self::Stalled { error: new, .. } | Self::Failed(new) => *error = Some(new.clone()),
        }
    }
}

/// The time until the next renewal: `at_most`, or `at_least` if a caller meets the ceiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pause {
    pub(crate) at_least: Duration,
    pub(crate) at_most: Duration,
}

impl Pause {
    pub(crate) const NONE: Self = Self::exactly(Duration::ZERO);
    pub(crate) const RETRY: Self = Self::exactly(retry::SHORTEST);

    const fn exactly(pause: Duration) -> Self {
        Self { at_least: pause, at_most: pause }
    }
}

#[derive(Debug)]
pub(crate) struct Lease {
    nodes: Range<Node>,
    term: Duration,
    state: State,
    retries: Retries,
}

#[derive(Clone, Copy, Debug)]
enum State {
    Unclaimed {
        /// That of a claim that has not been granted. It may have taken effect all the same, so
        /// the next claim uses it too, and finds that node.
        token: Option<Token>,
        /// The node and the ceiling of a grant that the store has forgotten.
        forgotten: Option<(Node, Tick)>,
    },
    Held {
        node: Node,
        token: Token,
        ceiling: Tick,
        /// By this host's clock, the store keeps the node for this holder until then.
        expiry: UnixMs,
    },
    /// The engine has no grant, and the store has yet to confirm the release.
    Returning { node: Node, token: Token, last: Tick },
}

impl State {
    const FRESH: Self = Self::Unclaimed { token: None, forgotten: None };
}

impl Lease {
    pub(crate) fn new(nodes: Range<Node>, term: Duration) -> Self {
        Self { nodes, term, state: State::FRESH, retries: Retries::default() }
    }

    /// Makes the call that is due, and passes any grant to the engine. A claim may use `new_token`.
    pub(crate) fn renew(
        &mut self,
        session: &mut dyn Session,
        engine: &Engine,
        clock: &impl Clock,
        new_token: Token,
    ) -> (Renewal, Pause) {
        let view = engine.view(clock);
        let until = self.until(&engine.rules, view);
        let request = |token, forgotten| GrantRequest { token, until, now: view.now, forgotten };
        let renewed = match self.state {
            State::Unclaimed { token, forgotten } => {
                let request =
                    request(token.unwrap_or(new_token), forgotten.map(|(_, ceiling)| ceiling));
                self.claim(session, engine, clock, request, forgotten)
            }
            State::Held { node, token, ceiling, expiry } => {
                session.extend(node, request(token, None)).and_then(|answer| match answer {
                    Some(grant) => self.accept(session, engine, clock, request(token, None), grant),
                    None => {
                        // Nobody may take a node before its expiry, so the store has lost data.
                        let forgotten =
                            (UnixMs(clock.fresh_unix_ms()) < expiry).then_some((node, ceiling));
                        self.state = State::Unclaimed { token: None, forgotten };
                        Ok((Renewal::Lost(node), Pause::NONE))
                    }
                })
            }
            State::Returning { node, token, last } => self.give_back(session, node, token, last),
        };
        if let Ok((Renewal::Granted(_), _)) = renewed {
            self.retries = Retries::default();
        }
        renewed.unwrap_or_else(|error| {
            let grant_left = time_left(&engine.rules, engine.view(clock));
            let pause = self.retries.pause(&error, grant_left, new_token.0 as u8);
            (Renewal::Failed(error), Pause::exactly(pause))
        })
    }

    /// Closes the engine, so that nobody can mint above the lowered mark, and gives the node back.
    pub(crate) fn release(
        &mut self,
        session: &mut dyn Session,
        engine: &Engine,
    ) -> Result<(), StoreError> {
        let highest = engine.close();
        match self.state {
            State::Unclaimed { .. } => Ok(()),
            State::Held { node, token, .. } => {
                self.give_back(session, node, token, highest).map(drop)
            }
            State::Returning { node, token, last } => {
                self.give_back(session, node, token, last).map(drop)
            }
        }
    }

    fn claim(
        &mut self,
        session: &mut dyn Session,
        engine: &Engine,
        clock: &impl Clock,
        request: GrantRequest,
        forgotten: Option<(Node, Tick)>,
    ) -> Result<(Renewal, Pause), StoreError> {
        self.state = State::Unclaimed { token: Some(request.token), forgotten };
        // After a loss, any other node may be in use by a holder who has not found out yet.
        let own = forgotten.map(|(node, _)| session.claim(node..Node(node.0 + 1), request));
        let answer = match own {
            None | Some(Ok(None)) => session.claim(self.nodes.clone(), request),
            Some(answer) => answer,
        };
        // The store could give the forgotten ticks to another. They served until now, so that
        // callers met no gap while the claim was under way.
        if forgotten.is_some() && engine.has_grant() {
            engine.revoke();
        }
        let grant = answer?.ok_or_else(|| errors::pool_full(&self.nodes))?;
        let (renewal, pause) = self.accept(session, engine, clock, request, grant)?;
        // The claim could not know its floor. An extension asks for a margin above it.
        let is_short = millis(time_left(&engine.rules, engine.view(clock))) < MARGIN_MS;
        let extend_now = is_short && matches!(renewal, Renewal::Granted(_));
        Ok((renewal, if extend_now { Pause::NONE } else { pause }))
    }

    /// Hands a grant to the engine, unless a wrong clock has spoilt it.
    fn accept(
        &mut self,
        session: &mut dyn Session,
        engine: &Engine,
        clock: &impl Clock,
        request: GrantRequest,
        grant: Grant,
    ) -> Result<(Renewal, Pause), StoreError> {
        let (Grant { node, floor, ceiling, limit }, token) = (grant, request.token);
        let (rules, term_ms) = (&engine.rules, millis(self.term));
        let geometry = &rules.geometry;
        let ticks_after =
            |tick: Tick, ms: u64| Tick(tick.0.saturating_add(ms.div_ceil(geometry.tick_ms)));
        let stalled = |reached, limit| {
            let error = errors::stalled(geometry, node, reached, limit);
            Ok((Renewal::Stalled { reached, error }, Pause::exactly(Duration::from_secs(1))))
        };

        // The engine's floor only rises, so this one would stop it even after a repair.
        if let Some(limit) = limit
            && floor > ticks_after(limit, term_ms).max(engine.position())
        {
            // Every ID so far is under this floor, so the release lowers the mark safely.
            self.give_back(session, node, token, floor)?;
            return stalled(floor, limit);
        }
        self.state = State::Held { node, token, ceiling, expiry: request.now.plus(term_ms) };
        engine.grant(node, floor, ceiling);

        // The clock was ahead and has come back, and no ID was minted meanwhile.
        let view = engine.view(clock);
        let usual = geometry.tick_at(view.now.plus(term_ms));
        if ceiling > ticks_after(usual, term_ms) && engine.highest() <= usual {
            return self.give_back(session, node, token, engine.revoke());
        }

        let reached = ceiling.max(rules.position(view)).min(geometry.last_tick());
        if let Some(limit) = limit.filter(|limit| reached > ticks_after(*limit, TOLERANCE_MS)) {
            return stalled(reached, limit);
        }

        let at_most = (time_left(rules, view) / 3)
            .min(self.term / RENEWALS_PER_TERM)
            .clamp(MIN_PAUSE, LONGEST_PAUSE);
        Ok((Renewal::Granted(grant), Pause { at_least: MIN_PAUSE, at_most }))
    }

    /// The token is never used to extend again, since another may have the node after the first try.
    fn give_back(
        &mut self,
        session: &mut dyn Session,
        node: Node,
        token: Token,
        last: Tick,
    ) -> Result<(Renewal, Pause), StoreError> {
        self.state = State::Returning { node, token, last };
        session.release(node, token, last)?;
        self.state = State::FRESH;
        Ok((Renewal::Returned(node), Pause::NONE))
    }

    /// A term past the clock, or a margin past the last ID if that is later, as after a rollback.
    fn until(&self, rules: &Rules, view: View) -> Tick {
        let geometry = &rules.geometry;
        let by_clock = geometry.tick_at(view.now.plus(millis(self.term)));
        let by_word = Tick(rules.position(view).0 + MARGIN_MS.div_ceil(geometry.tick_ms));
        by_clock.max(by_word).min(geometry.last_tick())
    }
}

/// How long ticks can still be opened under the grant, at the pace of real time.
pub(crate) fn time_left(rules: &Rules, view: View) -> Duration {
    let geometry = &rules.geometry;
    let used_until = geometry.end_of(rules.position(view)).max(view.now);
    Duration::from_millis(geometry.end_of(view.grant.ceiling(geometry)).since(used_until))
}
