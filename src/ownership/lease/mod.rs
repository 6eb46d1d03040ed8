//! When to claim, extend and release, and how much to ask for.
//!
//! A state machine with no thread, sleep, randomness or I/O of its own: it is handed a session, a
//! clock and a token. The renewal thread and the fleet simulation both drive it.

pub(crate) mod errors;
mod renewal;
mod state;
#[cfg(test)]
#[path = "../../../tests/unit/lease.rs"]
mod tests;

use std::{ops::Range, time::Duration};

pub(crate) use self::renewal::{Cause, Pause, Renewal};
use self::state::{Held, State, Wish};
use crate::{
    clock::Clock,
    engine::{Engine, Rules, View},
    layout::{Node, Tick, UnixMs, millis},
    store::{
        StoreResult,
        protocol::{Found, Grant, GrantRequest, LONGEST_PAUSE, Session, Token},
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

type Renewed = StoreResult<(Renewal, Pause)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Lease {
    nodes: Range<Node>,
    term: Duration,
    state: State,
}

impl Lease {
    pub(crate) fn new(nodes: Range<Node>, term: Duration) -> Self {
        Self { nodes, term, state: State::FRESH }
    }

    pub(crate) fn nodes(&self) -> &Range<Node> {
        &self.nodes
    }

    /// Makes the call that is due, and passes any grant to the engine. `random` must be new.
    pub(crate) fn renew(
        &mut self,
        session: &mut dyn Session,
        engine: &Engine,
        clock: &impl Clock,
        random: Token,
    ) -> (Renewal, Pause) {
        let view = engine.view(clock);
        let until = self.until(&engine.rules, view);
        let request = GrantRequest { token: random, until, now: view.now, forgotten: None };
        let renewed = match self.state {
            State::Unclaimed(wish) => self.claim(session, engine, clock, wish, request),
            // This may be an old snapshot, whose token and grant others have used since.
            State::Held(held) | State::Returning(held, _) if held.has_ended(view.now) => {
                revoke(engine);
                self.lose(held, Cause::Expired, None)
            }
            State::Held(held) => self.extend(session, engine, clock, held, request),
            State::Returning(held, last) => self.give_back(session, held, last),
        };
        renewed.unwrap_or_else(|error| (Renewal::Failed(error), Pause::RETRY))
    }

    /// Gives the node back, if there is one, and forgets it whatever the store says. No ID is above
    /// `highest`, and the engine must be closed or revoked, so that none will be.
    pub(crate) fn release(
        &mut self,
        session: &mut dyn Session,
        highest: Tick,
        now: UnixMs,
    ) -> StoreResult<Option<Node>> {
        let (held, last) = match self.state {
            State::Held(held) => (Some(held), highest),
            State::Returning(held, last) => (Some(held), last),
            State::Unclaimed(_) => (None, highest),
        };
        self.state = State::FRESH;
        let Some(held) = held.filter(|held| !held.has_ended(now)) else { return Ok(None) };
        held.release(session, last).map(|()| Some(held.node))
    }

    fn claim(
        &mut self,
        session: &mut dyn Session,
        engine: &Engine,
        clock: &impl Clock,
        wish: Wish,
        request: GrantRequest,
    ) -> Renewed {
        let token = wish.token.unwrap_or(request.token);
        let request = GrantRequest { token, forgotten: wish.forgotten, ..request };
        self.state = State::Unclaimed(Wish { token: Some(token), ..wish });
        // After a loss, any other node may be in use by a holder who has not found out yet.
        let own = wish.last_node.map(|node| session.claim(node..node.next(), request));
        let answer = match own {
            None | Some(Ok(None)) => session.claim(self.nodes.clone(), request),
            Some(answer) => answer,
        };
        // The store may have given the old grant's ticks to another. They served until now, so that
        // callers met no gap while the claim was under way.
        if wish.last_node.is_some() {
            revoke(engine);
        }
        let grant = answer?.ok_or_else(|| errors::pool_full(&self.nodes))?;
        errors::check(&grant, &self.nodes, &engine.rules.geometry)?;
        let held = Held::new(&grant, &request, self.term);
        if wish.token.is_some() {
            return self.renew_again(held);
        }
        let (renewal, pause) = self.accept(session, engine, clock, held, grant)?;
        // The claim could not know its floor. An extension asks for a margin above it.
        let is_short = millis(time_left(&engine.rules, engine.view(clock))) < MARGIN_MS;
        let extend_now = is_short && matches!(renewal, Renewal::Granted(_));
        Ok((renewal, if extend_now { Pause::NONE } else { pause }))
    }

    fn extend(
        &mut self,
        session: &mut dyn Session,
        engine: &Engine,
        clock: &impl Clock,
        held: Held,
        request: GrantRequest,
    ) -> Renewed {
        let token = held.proposed.unwrap_or(held.token.next(request.token));
        let forgotten = held.is_forgotten.then_some(held.ceiling);
        let request = GrantRequest { token, forgotten, ..request };
        self.state = State::Held(Held { proposed: Some(token), ..held });
        let grant = match session.extend(held.node, held.token, request)? {
            Ok(grant) => grant,
            Err(found) => return self.refused(engine, held, token, found),
        };
        errors::check(&grant, &(held.node..held.node.next()), &engine.rules.geometry)?;
        let extended = Held { ceiling: held.ceiling, ..Held::new(&grant, &request, self.term) };
        if held.proposed.is_some() {
            return self.renew_again(extended);
        }
        self.accept(session, engine, clock, extended, grant)
    }

    /// A token that was kept for a retry may be in a snapshot, and then every copy's retry succeeds.
    /// So only a call with a new token gives a grant to the engine.
    fn renew_again(&mut self, held: Held) -> Renewed {
        self.state = State::Held(held);
        Ok((Renewal::Unfinished, Pause::NONE))
    }

    /// Works out from the store's record why an extension to the token `proposed` was refused.
    fn refused(&mut self, engine: &Engine, held: Held, proposed: Token, found: Found) -> Renewed {
        let Some(relative) = found.owner.filter(|owner| owner.has_lineage_of(held.token)) else {
            let cause =
                if found.is_above(held.ceiling) { Cause::Expired } else { Cause::Forgotten };
            return self.lose(held, cause, None);
        };
        if [held.token, proposed].contains(&relative) {
            // The record is this holder's own, but a loss has ended its ownership.
            self.lose(held, Cause::Forgotten, Some(relative))
        } else if found.mark > held.ceiling {
            revoke(engine);
            self.lose(held, Cause::Copied, None)
        } else {
            // The store has gone back to an earlier write of this holder. If it knows of that loss
            // already, it may let the holder keep the node.
            self.renew_again(Held { token: relative, proposed: None, is_forgotten: true, ..held })
        }
    }

    /// `token` is one that the node's record still has, and by which the next claim gets it back.
    fn lose(&mut self, held: Held, cause: Cause, token: Option<Token>) -> Renewed {
        let forgotten = (cause == Cause::Forgotten).then_some(held.ceiling);
        self.state = State::Unclaimed(Wish { token, last_node: Some(held.node), forgotten });
        Ok((Renewal::Lost(held.node, cause), Pause::NONE))
    }

    /// Hands a grant to the engine, unless a wrong clock has spoilt it.
    fn accept(
        &mut self,
        session: &mut dyn Session,
        engine: &Engine,
        clock: &impl Clock,
        held: Held,
        grant: Grant,
    ) -> Renewed {
        let Grant { node, floor, ceiling, limit } = grant;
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
            self.give_back(session, held, floor)?;
            return stalled(floor, limit);
        }
        self.state = State::Held(Held { ceiling, ..held });
        engine.grant(node, floor, ceiling);

        // The clock was ahead and has come back, and no ID was minted meanwhile.
        let view = engine.view(clock);
        let usual = geometry.tick_at(view.now.plus(term_ms));
        if ceiling > ticks_after(usual, term_ms) && engine.highest() <= usual {
            return self.give_back(session, held, engine.revoke());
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
    fn give_back(&mut self, session: &mut dyn Session, held: Held, last: Tick) -> Renewed {
        self.state = State::Returning(held, last);
        held.release(session, last)?;
        self.state = State::FRESH;
        Ok((Renewal::Returned(held.node), Pause::NONE))
    }

    /// A term past the clock, or a margin past the last ID if that is later, as after a rollback.
    fn until(&self, rules: &Rules, view: View) -> Tick {
        let geometry = &rules.geometry;
        let by_clock = geometry.tick_at(view.now.plus(millis(self.term)));
        let by_word = Tick(rules.position(view).0 + MARGIN_MS.div_ceil(geometry.tick_ms));
        by_clock.max(by_word).min(geometry.last_tick())
    }
}

/// Each revocation skips a tick, so there is none without a grant.
fn revoke(engine: &Engine) {
    if engine.has_grant() {
        engine.revoke();
    }
}

/// How long ticks can still be opened under the grant, at the pace of real time.
pub(crate) fn time_left(rules: &Rules, view: View) -> Duration {
    let geometry = &rules.geometry;
    let used_until = geometry.end_of(rules.position(view)).max(view.now);
    Duration::from_millis(geometry.end_of(view.grant.ceiling(geometry)).since(used_until))
}
