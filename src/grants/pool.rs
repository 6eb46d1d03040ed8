//! Runs a client's lease for one request. As in the lease, nothing here has a clock, randomness or
//! I/O of its own, so the model check can drive it.

use std::{ops::Range, time::Duration};

use super::{
    attempts::WithAttempts,
    receipt::{Receipt, StoreId},
};
use crate::{
    clock::Clock,
    engine::{Engine, Rollback, Rules},
    layout::{Geometry, Node, Tick, UnixMs},
    ownership::lease::{self, Cause, Held, Lease, MARGIN_MS, Pause, Renewal},
    store::{
        StoreError, StoreErrorKind, StoreResult,
        protocol::{Grant, Session, Token},
    },
};

/// Enough to find an older record, lose the node, meet a full pool, claim, and extend.
const MOST_STEPS: usize = 8;

/// The nodes that clients are served from.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub(crate) store: StoreId,
    pub(crate) nodes: Range<Node>,
    /// Those of them that a new claim may take.
    pub(crate) open: Range<Node>,
    pub(crate) geometry: Geometry,
    pub(crate) term: Duration,
    pub(crate) first_term: Duration,
    /// Only later ticks are given out.
    pub(crate) above: Tick,
}

/// What a client says in a request.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Ask {
    pub(crate) receipt: Receipt,
    /// This request's number is the last. See [`attempts`](super::attempts).
    pub(crate) attempts: Vec<Token>,
    /// How far its clock is ahead of the service's.
    pub(crate) skew_ms: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Answer {
    /// If it only adds to the grant that the client mints under, its floor is that one's ceiling.
    pub(crate) grant: Grant,
    pub(crate) receipt: Receipt,
    pub(crate) pause: Duration,
    pub(crate) is_claim: bool,
    pub(crate) lost: Option<(Node, Cause)>,
}

/// A client's lease, while a request lasts.
struct Turn<'a, C, D> {
    pool: &'a Pool,
    ask: &'a Ask,
    lease: Lease,
    /// It mints nothing, and only shows the lease how far the client may have got.
    engine: Engine,
    session: WithAttempts<'a>,
    clock: &'a C,
    draw: D,
}

impl Pool {
    /// Extends the client's lease, or claims a node for it. Each token from `draw` must be new.
    pub(crate) fn renew(
        &self,
        session: &mut dyn Session,
        ask: &Ask,
        clock: &impl Clock,
        draw: impl FnMut() -> StoreResult<Token>,
    ) -> StoreResult<Answer> {
        let mut turn = self.turn(session, ask, clock, draw);
        let (mut is_claim, mut lost) = (turn.lease.held().is_none(), None);
        for _ in 0..MOST_STEPS {
            let (renewal, pause) = turn.step()?;
            let error = match renewal {
                Renewal::Lost(node, cause) => {
                    (is_claim, lost) = (true, Some((node, cause)));
                    continue;
                }
                Renewal::Returned(_) => {
                    is_claim = true;
                    continue;
                }
                Renewal::Unfinished => continue,
                Renewal::Granted(_) if pause == Pause::NONE || turn.is_due_a_full_term() => {
                    continue;
                }
                Renewal::Granted(grant) if is_claim && self.is_too_short(&grant) => {
                    self.no_ticks(&grant)
                }
                Renewal::Granted(grant) => return Ok(turn.answer(grant, is_claim, lost)),
                Renewal::Failed(error) if error.kind() != StoreErrorKind::PoolFull => {
                    return Err(error);
                }
                Renewal::Failed(_) if turn.session.free_abandoned_node()? => continue,
                Renewal::Failed(error) | Renewal::Stalled { error, .. } => error,
            };
            // The client will not hear of this claim, so it has minted nothing under it.
            if is_claim && turn.lease.held().is_some() {
                turn.release(Tick(0))?;
            }
            return Err(error);
        }
        Err(StoreError::unavailable("the store keeps losing this client's node; ask again"))
    }

    /// Gives the client's node back, if it still has one. It has minted nothing after the tick `last`.
    pub(crate) fn release(
        &self,
        session: &mut dyn Session,
        ask: &Ask,
        last: Tick,
        clock: &impl Clock,
        draw: impl FnMut() -> StoreResult<Token>,
    ) -> StoreResult<Option<Node>> {
        let mut turn = self.turn(session, ask, clock, draw);
        if ask.attempts.len() <= 1 || turn.lease.held().is_none() {
            return turn.release(last.max(self.above));
        }
        // An earlier request got no answer. An extension finds the token that it may have left, and
        // any loss that it could not report. It may also be still on its way, and would then take a
        // lowered mark for a loss, so the mark stays.
        if let (Renewal::Failed(error), _) = turn.step()? {
            return Err(error);
        }
        turn.release(self.geometry.last_tick())
    }

    fn turn<'a, C: Clock, D>(
        &'a self,
        session: &'a mut dyn Session,
        ask: &'a Ask,
        clock: &'a C,
        draw: D,
    ) -> Turn<'a, C, D> {
        let held = ask.receipt.lease_in(self.store).filter(|held| self.nodes.contains(&held.node));
        let elsewhere = ask.receipt.running_elsewhere(self.store, UnixMs(clock.fresh_unix_ms()));
        // A client with a lease elsewhere is in no crash loop, and a balancer may not send it here
        // again for a while. For any other, the first term must be that long by its own clock too.
        let skew = Duration::from_millis(ask.skew_ms.unsigned_abs());
        let first_term = if elsewhere.is_empty() { self.first_term + skew } else { self.term };
        Turn {
            pool: self,
            ask,
            lease: Lease::of_client(self.open.clone(), self.term, first_term, held),
            engine: self.engine_after(held.map_or(Tick(0), |held| held.ceiling)),
            session: WithAttempts::new(session, &ask.attempts),
            clock,
            draw,
        }
    }

    /// The service cannot see what a client has minted, so all ticks that it was granted count as used.
    fn engine_after(&self, used: Tick) -> Engine {
        let engine =
            Engine::new(Rules::new(self.geometry, Rollback::Continue, Duration::ZERO, false));
        engine.skip_past(used.max(self.above).min(self.geometry.last_tick()));
        engine
    }

    /// A client must be able to ask again before it has used up a new grant, even at the layout's cap.
    fn is_too_short(&self, grant: &Grant) -> bool {
        grant.ceiling.0 < grant.floor.max(self.above).0 + MARGIN_MS.div_ceil(self.geometry.tick_ms)
    }

    fn no_ticks(&self, grant: &Grant) -> StoreError {
        StoreError::unavailable(format!(
            "no free node has ticks to give, since the best is used until {}; \
             unless this passes in a moment, widen the range of nodes or check the clocks",
            self.geometry.end_of(grant.floor.max(self.above))
        ))
    }
}

impl<C: Clock, D: FnMut() -> StoreResult<Token>> Turn<'_, C, D> {
    fn step(&mut self) -> StoreResult<(Renewal, Pause)> {
        // A claim's token never comes from the client, or two that drew alike would share a node.
        let attempt = self.lease.held().zip(self.ask.attempts.last());
        let random =
            match attempt.filter(|(held, attempt)| held.token.next(**attempt) != held.token) {
                Some((_, attempt)) => *attempt,
                None => (self.draw)()?,
            };
        let step = self.lease.renew(&mut self.session, &self.engine, self.clock, random);
        if let (Renewal::Lost(..) | Renewal::Returned(_), _) = step {
            // The old grant says nothing of the next node, whose mark it would only push ahead.
            self.engine = self.pool.engine_after(Tick(0));
        }
        Ok(step)
    }

    /// A client that lists no attempts does not wait for a grant either, so its calls would fail in
    /// any stall just after it connects. Claims reach the upper half of the pool only when the lower
    /// half is held, as in a crash loop, and there it has to make do with the first term.
    fn is_due_a_full_term(&self) -> bool {
        let Range { start: Node(start), end: Node(end) } = self.pool.open;
        let is_due =
            |held: Held| held.is_on_first_term && held.node.0 < start + (end - start).div_ceil(2);
        self.ask.attempts.is_empty() && self.lease.held().is_some_and(is_due)
    }

    fn release(&mut self, last: Tick) -> StoreResult<Option<Node>> {
        self.lease.release(&mut self.session, last, UnixMs(self.clock.fresh_unix_ms()))
    }

    fn answer(&self, grant: Grant, is_claim: bool, lost: Option<(Node, Cause)>) -> Answer {
        let (Pool { store, geometry, term, above, .. }, Ask { receipt, skew_ms, .. }) =
            (self.pool, self.ask);
        let now = UnixMs(self.clock.fresh_unix_ms());
        let floor = grant.floor.max(*above);
        let own = self.lease.held().map(|held| (*store, held));
        let leases = Vec::from_iter(own.into_iter().chain(receipt.running_elsewhere(*store, now)));

        let used_until = geometry.end_of(floor).max(now.plus((*skew_ms).max(0).cast_unsigned()));
        let left = Duration::from_millis(geometry.end_of(grant.ceiling).since(used_until));
        let pause =
            lease::pause_with(left, *term, leases.iter().any(|(_, it)| it.is_on_first_term));

        // A client goes on in its old ticks exactly if the new floor is its old ceiling.
        let floor = match receipt.0.first().filter(|(_, last)| last.node == grant.node) {
            Some((id, last)) if id == store && !is_claim => floor.max(last.ceiling),
            Some((_, Held { ceiling, .. })) if floor == *ceiling => floor.next(),
            _ => floor,
        };
        let grant = Grant { floor: floor.min(grant.ceiling), ..grant };
        Answer { grant, receipt: Receipt(leases), pause, is_claim, lost }
    }
}
