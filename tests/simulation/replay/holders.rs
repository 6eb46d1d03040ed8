//! A process, a client and the service, each on the shipped code.

use std::{ops::Range, time::Duration};

use super::{
    LAYOUT,
    calls::{Checked, Connection, Pair},
};
use crate::{
    clock::{Clock, ManualClock},
    engine::{Rollback, Rules},
    grants::{
        pool::{Ask, Pool},
        receipt::StoreId,
    },
    layout::{Node, Tick, UnixMs, millis},
    ownership::lease::{FIRST_TERM, Renewal, widest_run_without},
    simulation::host::Host,
    store::protocol::{Grant, Session, StoreResult, Token},
};

pub(super) struct Process {
    host: Host,
    connection: Connection,
}

impl Process {
    pub(super) fn start(pair: &Pair<'_>, nodes: Range<Node>, term: Duration) -> Self {
        let rules = Rules::new(LAYOUT.geometry, Rollback::Continue, Duration::ZERO, false);
        Self {
            host: Host::start(rules, nodes, millis(term)),
            connection: pair.connect(term, false),
        }
    }

    /// Most of the time it goes on until it has an answer, as the renewal thread does. Otherwise
    /// other events come between its steps.
    pub(super) fn renew(&mut self, pair: &mut Pair<'_>, clock: &ManualClock) {
        loop {
            let (token, goes_on) = (Token(pair.rng.u64(..)), pair.rng.u8(..5) > 0);
            let mut session = Checked(pair, &mut self.connection);
            match self.host.renew_over(&mut session, 0, clock, token) {
                Renewal::Lost(..) | Renewal::Unfinished if goes_on => {}
                _ => return,
            }
        }
    }

    /// The node and the tick, if it can mint now.
    pub(super) fn mint(&mut self, clock: &ManualClock) -> Option<(Node, Tick)> {
        let id = self.host.mint(clock, 2).ok()?.first;
        Some((LAYOUT.geometry.node_in(id), LAYOUT.geometry.tick_in(id)))
    }

    pub(super) fn close(mut self, pair: &mut Pair<'_>, clock: &ManualClock) {
        self.host.close_over(&mut Checked(pair, &mut self.connection), clock);
        self.crash(pair);
    }

    pub(super) fn crash(self, pair: &mut Pair<'_>) {
        pair.disconnect(self.connection);
    }
}

/// One copy of the service.
pub(super) struct Service {
    pool: Pool,
    connection: Connection,
}

impl Service {
    pub(super) fn start(pair: &Pair<'_>, nodes: Range<Node>, term: Duration) -> Self {
        let pool = Pool {
            store: StoreId::of("the store"),
            nodes: nodes.clone(),
            open: nodes,
            geometry: LAYOUT.geometry,
            term,
            first_term: FIRST_TERM,
            above: Tick(0),
        };
        Self { pool, connection: pair.connect(term, true) }
    }
}

/// It does as `docs/grants.md` says.
#[derive(Default)]
pub(super) struct Client {
    lists_attempts: bool,
    ask: Ask,
    grant: Option<Grant>,
    last: Tick,
}

impl Client {
    pub(super) fn new(lists_attempts: bool) -> Self {
        Self { lists_attempts, ..Self::default() }
    }

    pub(super) fn renew(
        &mut self,
        pair: &mut Pair<'_>,
        service: &mut Service,
        clock: &ManualClock,
    ) {
        let (draw, is_answer_lost) = (self.begin_request(pair), pair.rng.u8(..8) == 0);
        let (pool, mut session) = (&mut service.pool, Checked(pair, &mut service.connection));
        let answer = pool.renew(&mut session, &self.ask, clock, draw);
        pool.open = widest_run_without(&pool.open, session.fragile_reservations());
        let Some(answer) = answer.ok().filter(|_| !is_answer_lost) else { return };

        let new = answer.grant;
        let extended = self.grant.filter(|old| (old.node, old.ceiling) == (new.node, new.floor));
        self.grant = Some(Grant { floor: extended.unwrap_or(new).floor, ..new });
        self.ask = Ask { receipt: answer.receipt, ..Ask::default() };
    }

    /// The node and the tick, if it can mint now.
    pub(super) fn mint(&mut self, clock: &ManualClock) -> Option<(Node, Tick)> {
        let Grant { node, floor, ceiling, .. } = self.grant?;
        let now = LAYOUT.geometry.tick_at(UnixMs(clock.unix_ms()));
        let tick = now.max(self.last.next()).max(floor.next());
        self.last = Some(tick).filter(|tick| *tick <= ceiling)?;
        Some((node, tick))
    }

    pub(super) fn close(mut self, pair: &mut Pair<'_>, service: &mut Service, clock: &ManualClock) {
        let draw = self.begin_request(pair);
        let mut session = Checked(pair, &mut service.connection);
        let _ = service.pool.release(&mut session, &self.ask, self.last, clock, draw);
    }

    /// Lists a new attempt, and returns a source of tokens for the service.
    fn begin_request(&mut self, pair: &mut Pair<'_>) -> impl FnMut() -> StoreResult<Token> + use<> {
        let mut rng = pair.rng.fork();
        self.ask.attempts.extend(self.lists_attempts.then(|| Token(rng.u64(..))));
        move || Ok(Token(rng.u64(..)))
    }
}
