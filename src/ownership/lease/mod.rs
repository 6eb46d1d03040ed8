//! When to claim, extend and release, and how much to ask for.
//!
//! A state machine with no thread, sleep, randomness or I/O of its own: it is handed a session, a
//! clock and a token. The renewal thread drives it for a process, and the service for a client.

mod errors;
mod renewal;
mod state;
#[cfg(test)]
#[path = "../../../tests/unit/lease.rs"]
mod tests;

use std::{ops::Range, time::Duration};

use self::state::{NextClaim, State};
pub(crate) use self::{
    renewal::{Cause, Pause, Renewal},
    state::Held,
};
use crate::{
    clock::Clock,
    engine::{Engine, Rules, View},
    layout::{Node, Tick, UnixMs, millis},
    store::{
        StoreResult,
        protocol::{Found, Grant, GrantRequest, LONGEST_PAUSE, Loss, Session, Token},
    },
};

/// How far past the last ID to ask when that is ahead of the clock. Each crash in a loop puts
/// timestamps this much further ahead. With a whole term here they would run away.
pub(crate) const MARGIN_MS: u64 = 250;
/// The least time between two renewals, even for callers who wait at the ceiling.
const MIN_PAUSE: Duration = Duration::from_millis(80);

/// The term of a claim. The first renewal comes after a third of it, and asks for the full term. So
/// holders that die young, as in a crash loop, do not each keep a node for a full term.
pub(crate) const FIRST_TERM: Duration = Duration::from_secs(3);
/// After a call that takes this long, as in a crowd of claims, a holder asks for the full term at once.
const SLOW_CALL: Duration = Duration::from_millis(500);

/// With a 30 s term a grant always has 25 s left: 20 for an outage, and 5 to reconnect.
const RENEWALS_PER_TERM: u32 = 6;
/// IDs that are further than this past what the store can grant show a wrong clock.
const TOLERANCE_MS: u64 = 1000;

type Renewed = StoreResult<(Renewal, Pause)>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Lease {
    nodes: Range<Node>,
    term: Duration,
    first_term: Duration,
    state: State,
    /// A loss that this holder has found. Every call reports it, until one gets a grant.
    loss: Option<Loss>,
    /// Whether a grant has gone to the engine since the claim, with a pause after it.
    has_rested: bool,
}

impl Lease {
    pub(crate) fn new(nodes: Range<Node>, term: Duration) -> Self {
        let first_term = FIRST_TERM.min(term);
        Self { nodes, term, first_term, state: State::FRESH, loss: None, has_rested: false }
    }

    /// The lease of a client, whose receipt has `held`.
    #[cfg(any(feature = "cli", test))]
    pub(crate) fn of_client(
        nodes: Range<Node>,
        term: Duration,
        first_term: Duration,
        held: Option<Held>,
    ) -> Self {
        let (state, has_rested) = (held.map_or(State::FRESH, State::Held), held.is_some());
        Self { first_term: first_term.min(term), state, has_rested, ..Self::new(nodes, term) }
    }

    #[cfg(any(feature = "cli", test))]
    pub(crate) fn held(&self) -> Option<Held> {
        if let State::Held(held) = self.state { Some(held) } else { None }
    }

    pub(crate) fn nodes(&self) -> &Range<Node> {
        &self.nodes
    }

    pub(crate) fn knows_of_a_loss(&self) -> bool {
        self.loss.is_some()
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
        let request = self.request(&engine.rules, view, random);
        let renewed = match self.state {
            State::Unclaimed(next) => self.claim(session, engine, clock, next, request),
            // This may be an old snapshot, whose token and grant others have used since.
            State::Held(held) | State::Returning(held, _) if held.has_ended(view.now) => {
                revoke(engine);
                // Or else a holder that cannot renew within a first term would never get further.
                if held.is_on_first_term {
                    self.first_term = self.term;
                }
                self.lose(held, Cause::Expired, None)
            }
            State::Held(held) => self.extend(session, engine, clock, held, request),
            State::Returning(held, last) => self.give_back(session, held, last),
        };
        let (renewal, mut pause) =
            renewed.unwrap_or_else(|error| (Renewal::Failed(error), Pause::RETRY));
        // A store this slow may not answer again before a first term is over. With no pause, `build`
        // returns only after the extension.
        if UnixMs(clock.fresh_unix_ms()).since(request.now) >= millis(SLOW_CALL) {
            self.first_term = self.term;
            if matches!(renewal, Renewal::Granted(_)) && request.term_ms < millis(self.term) {
                pause = Pause::NONE;
            }
        }
        self.has_rested = matches!(self.state, State::Held(_))
            && (self.has_rested || pause != Pause::NONE && !matches!(renewal, Renewal::Failed(_)));
        self.nodes = widest_run_without(&self.nodes, session.fragile_reservations());
        (renewal, pause)
    }

    /// Reports any loss, and gives the node back, if there is one. It forgets the node whatever the
    /// store says, but keeps a loss that the store has not heard of. No ID is above `highest`, and
    /// the engine must be closed or revoked, so that none will be.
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
        (self.state, self.has_rested) = (State::FRESH, false);
        self.report_any_loss(session, now)?;
        self.loss = None;
        let Some(held) = held.filter(|held| !held.has_ended(now)) else { return Ok(None) };
        held.release(session, last).map(|()| Some(held.node))
    }

    fn report_any_loss(&self, session: &mut dyn Session, now: UnixMs) -> StoreResult<()> {
        self.loss
            .map_or(Ok(()), |loss| session.report_loss(loss, now))
            .map_err(errors::unreported_loss)
    }

    fn claim(
        &mut self,
        session: &mut dyn Session,
        engine: &Engine,
        clock: &impl Clock,
        next: NextClaim,
        request: GrantRequest,
    ) -> Renewed {
        let token = next.token.unwrap_or(request.token);
        let request = GrantRequest { token, ..request };
        self.state = State::Unclaimed(NextClaim { token: Some(token), ..next });
        let answer = self.report_any_loss(session, request.now).and_then(|()| {
            // After a loss, any other node may be in use by a holder who has not found out yet.
            let own = next.last_node.filter(|node| self.nodes.contains(node));
            match own.map(|node| session.claim(node..node.next(), request)) {
                None | Some(Ok(None)) => session.claim(self.nodes.clone(), request),
                Some(answer) => answer,
            }
        });
        // The store may have given the old grant's ticks to another. They served until now, so that
        // callers met no gap while the claim was under way.
        if next.last_node.is_some() {
            revoke(engine);
        }
        let grant = answer?.ok_or_else(|| errors::pool_full(&self.nodes))?;
        errors::check(&grant, &self.nodes, &engine.rules.geometry)?;
        let held = self.granted(&grant, &request);
        if next.token.is_some() {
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
        let request = GrantRequest { token, ..request };
        self.report_any_loss(session, request.now)?;
        self.state = State::Held(Held { proposed: Some(token), ..held });
        let grant = match session.extend(held.node, held.token, request)? {
            Ok(grant) => grant,
            Err(found) => return self.refused(engine, held, token, found),
        };
        errors::check(&grant, &(held.node..held.node.next()), &engine.rules.geometry)?;
        let extended = Held { ceiling: held.ceiling, ..self.granted(&grant, &request) };
        if held.proposed.is_some() {
            return self.renew_again(extended);
        }
        self.accept(session, engine, clock, extended, grant)
    }

    /// A grant came after any report, so the store knows of the loss.
    fn granted(&mut self, grant: &Grant, request: &GrantRequest) -> Held {
        self.loss = None;
        Held::new(grant, request, request.term_ms < millis(self.term))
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
            self.loss = Some(held.loss());
            self.renew_again(Held { token: relative, proposed: None, ..held })
        }
    }

    /// `token` is one that the node's record still has, and by which the next claim gets it back.
    fn lose(&mut self, held: Held, cause: Cause, token: Option<Token>) -> Renewed {
        if cause == Cause::Forgotten {
            self.loss = Some(held.loss());
        }
        self.state = State::Unclaimed(NextClaim { token, last_node: Some(held.node) });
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
        let Grant { node, floor, ceiling, limit, .. } = grant;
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

        let at_most = pause_with(time_left(rules, view), self.term, held.is_on_first_term);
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
    fn request(&self, rules: &Rules, view: View, token: Token) -> GrantRequest {
        let (geometry, now) = (&rules.geometry, view.now);
        // Like any term, the first must span two ticks.
        let first_ms = millis(self.first_term).max(2 * geometry.tick_ms);
        let term_ms = millis(self.term).min(if self.has_rested { u64::MAX } else { first_ms });
        let by_clock = geometry.tick_at(now.plus(term_ms));
        let by_word = Tick(rules.position(view).0 + MARGIN_MS.div_ceil(geometry.tick_ms));
        GrantRequest { token, until: by_clock.max(by_word).min(geometry.last_tick()), now, term_ms }
    }
}

/// The time until the next renewal, when this much of the grant is left.
pub(crate) fn pause_with(left: Duration, term: Duration, is_on_first_term: bool) -> Duration {
    let longest = if is_on_first_term { FIRST_TERM / 3 } else { LONGEST_PAUSE };
    (left / 3).min(term / RENEWALS_PER_TERM).clamp(MIN_PAUSE, longest)
}

/// The most nodes in a row that are not among the `reserved` runs, which are in order.
pub(crate) fn widest_run_without(nodes: &Range<Node>, reserved: &[Range<Node>]) -> Range<Node> {
    let within = |node: Node| node.clamp(nodes.start, nodes.end);
    let starts = [nodes.start].into_iter().chain(reserved.iter().map(|run| within(run.end)));
    let ends = reserved.iter().map(|run| within(run.start)).chain([nodes.end]);
    let open = starts.zip(ends).map(|(start, end)| start..end);
    open.max_by_key(|run| run.end.0.saturating_sub(run.start.0)).unwrap_or(nodes.clone())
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
