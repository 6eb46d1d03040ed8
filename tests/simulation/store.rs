//! A store in memory that follows the protocol, in the way of each real store.

use std::{collections::BTreeMap, ops::Range, time::Duration};

use crate::{
    layout::{Layout, Node, Tick, UnixMs},
    store::{
        StoreError, StoreErrorKind, StoreResult,
        admin::handover::Standing,
        protocol::{
            Caller, Extension, Found, Grant, GrantRequest, History, Loss, Namespace, Relabel,
            Scope, Session, Token, is_running,
        },
    },
};

/// The greatest term of a store that can lose data, as Redis's format fixes it.
pub(super) const GREATEST_TERM_MS: u64 = 30_000;

/// The expiry of a process that holds a lock.
const NEVER: UnixMs = UnixMs(u64::MAX);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    /// As a directory: a process holds its node until it dies, and there is no clock but the hosts'.
    Locking,
    /// As PostgreSQL: owners expire, and ceilings are capped, by the store's clock. After a loss
    /// it follows the shipped [`History`].
    Expiring,
    /// As Redis: after a loss, and at first, it ends every ownership and lifts by a fixed term.
    Forgetful,
}

/// A rule for a loss that the store leaves out. The simulation must then find a duplicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Flaw {
    NoLift,
    LiftsByTheCallersTerm,
    LiftsOnlyUsedNodes,
    SparesExpiredOwners,
    IgnoresItsRecovery,
    IgnoresWhatHoldersReport,
    SparesOwnersAfterAReport,
    GrantsALongerTermAtOnce,
}

#[derive(Clone, Debug)]
pub(super) struct Memory {
    pub(super) kind: Kind,
    pub(super) flaw: Option<Flaw>,
    layout: Layout,
    /// The greatest term of [`Kind::Forgetful`].
    pub(super) fixed_term_ms: u64,
    pub(super) now: UnixMs,
    pub(super) data: Data,
    pub(super) server: Server,
}

/// What the server says of itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Server {
    /// Changes whenever data may have been lost.
    identity: u64,
    /// When it last started from a copy or after a crash, which leaves its identity as it was.
    pub(super) recovered_at: Option<UnixMs>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Data {
    pub(super) history: Option<History>,
    rows: BTreeMap<Node, Row>,
    /// Those of the reserved nodes, whose rows keep their true marks.
    reasons: BTreeMap<Node, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Row {
    owner: Option<(Token, UnixMs)>,
    floor: Tick,
    mark: Tick,
}

impl Memory {
    pub(super) fn new(kind: Kind, layout: Layout, now: UnixMs) -> Self {
        Self {
            kind,
            flaw: None,
            layout,
            fixed_term_ms: GREATEST_TERM_MS,
            now,
            server: Server::default(),
            data: Data::default(),
        }
    }

    /// The store as a holder with this term sees it.
    pub(super) fn session(&mut self, term_ms: u64) -> MemorySession<'_> {
        MemorySession { holds_a_lock: self.kind == Kind::Locking, store: self, term_ms }
    }

    /// The store as the service sees it for a client.
    pub(super) fn client_session(&mut self, term_ms: u64) -> MemorySession<'_> {
        MemorySession { holds_a_lock: false, ..self.session(term_ms) }
    }

    /// Restarts from an older state, or from none.
    pub(super) fn restore(&mut self, data: Data) {
        self.data = data;
        self.server.identity += 1;
    }

    /// What the OS does for a directory store when a process dies.
    pub(super) fn unlock(&mut self, token: Token) {
        for row in self.data.rows.values_mut() {
            row.owner.take_if(|(owner, _)| owner.has_lineage_of(token));
        }
    }

    fn is_held(&self, node: Node) -> bool {
        let owner = self.data.rows.get(&node).and_then(|row| row.owner);
        owner.is_some_and(|(_, expiry)| expiry == NEVER || is_running(expiry, self.now))
    }

    pub(super) fn standing(&self, node: Node) -> Standing {
        let lift = self.data.history.as_ref().map(|it| it.least_floor(&self.layout.geometry));
        let mark = self.data.rows.get(&node).map(|row| row.mark).max(lift).unwrap_or_default();
        Standing {
            reason: self.data.reasons.get(&node).cloned(),
            is_held: self.is_held(node),
            mark,
        }
    }

    pub(super) fn relabel(&mut self, Relabel { node, from, to, mark }: &Relabel) {
        if self.is_held(*node) || self.data.reasons.get(node) != from.as_ref() {
            return;
        }
        let row = self.data.rows.entry(*node).or_default();
        let mark = row.mark.max(*mark);
        *row = Row { owner: None, floor: mark, mark };
        match to {
            Some(reason) => self.data.reasons.insert(*node, reason.clone()),
            None => self.data.reasons.remove(node),
        };
    }

    /// The latest time that an ID can have by any mark, or by the lift.
    pub(super) fn furthest_mark(&self) -> UnixMs {
        let marks = self.data.rows.values().map(|row| self.layout.geometry.start_of(row.mark));
        marks.chain(self.data.history.as_ref().map(|it| it.lift)).max().unwrap_or(UnixMs(0))
    }
}

pub(super) struct MemorySession<'a> {
    store: &'a mut Memory,
    term_ms: u64,
    holds_a_lock: bool,
}

impl MemorySession<'_> {
    fn row(&self, node: Node) -> Row {
        self.store.data.rows.get(&node).copied().unwrap_or_default()
    }

    fn owned(&self, node: Node, token: Token) -> Option<Row> {
        Some(self.row(node)).filter(|row| row.owner.is_some_and(|(owner, _)| owner == token))
    }

    /// Checks the clock, and only then deals with any loss.
    fn prepare(&mut self, caller: Caller) -> StoreResult<History> {
        let Memory { kind, flaw, layout, fixed_term_ms, now, server, ref mut data } = *self.store;
        let Server { identity, recovered_at } = server;
        let now = if kind == Kind::Locking { caller.now } else { now };
        if now.0.abs_diff(caller.now.0) > self.term_ms / 2 {
            let message = format!("the host's clock reads {}, and the store's {now}", caller.now);
            return Err(StoreError::new(StoreErrorKind::ClockSkew, message));
        }
        // With no history, only Redis takes its first identity for a new one.
        let first = if kind == Kind::Forgetful { "" } else { "0" };
        let mut old = data.history.take().unwrap_or_else(|| History::new(first.into()));
        let lost = old.identity != identity.to_string()
            && flaw != Some(Flaw::NoLift)
            && kind != Kind::Locking;
        if lost && flaw == Some(Flaw::LiftsByTheCallersTerm) {
            old.greatest_term_ms = 0;
        }
        let term_ms = if kind == Kind::Forgetful { fixed_term_ms } else { self.term_ms };
        let (namespace, term) = (Namespace::new("simulated")?, Duration::from_millis(term_ms));
        let scope = Scope { namespace, layout, term, holder: "".into(), is_for_clients: false };
        let last_lift = old.lift;
        let recovered_at = recovered_at.filter(|_| flaw != Some(Flaw::IgnoresItsRecovery));
        let loss = caller.loss.filter(|_| flaw != Some(Flaw::IgnoresWhatHoldersReport));
        // A new namespace has to know of the caller's term before it can be lifted by it.
        let recover = |history: &mut History| recovered_at.inspect(|time| history.note_loss(*time));
        recover(&mut old);
        let mut history = old.updated(&scope, Caller { loss, ..caller }, now, lost);
        recover(&mut history);
        if flaw == Some(Flaw::SparesOwnersAfterAReport) {
            history.lost_at = history.lost_at.min(now);
        }
        if let Some(loss) = loss.filter(|_| kind == Kind::Locking) {
            history.lift = history.lift.max(layout.geometry.start_of(loss.ceiling));
        }
        history.identity = identity.to_string();
        if kind == Kind::Forgetful && (lost || history.lift != last_lift) {
            data.rows.values_mut().for_each(|row| row.owner = None);
        }
        Ok(data.history.insert(history).clone())
    }

    fn raise(&mut self, node: Node, row: Row, request: GrantRequest, history: &History) -> Grant {
        let Memory { kind, flaw, layout, now, .. } = *self.store;
        let now = if kind == Kind::Locking { request.now } else { now };
        let tick_in = |ms| layout.geometry.tick_at(now.plus(ms));
        let greatest_term_ms = history.greatest_term_ms;
        let is_hasty = flaw == Some(Flaw::GrantsALongerTermAtOnce);
        let cap = tick_in(if is_hasty { greatest_term_ms } else { history.reach_ms(now) });
        let leads_under_a_lock = self.holds_a_lock && request.until > tick_in(request.term_ms);
        let mark =
            row.mark.max(if leads_under_a_lock { request.until } else { request.until.min(cap) });
        let limit = (!self.holds_a_lock).then(|| tick_in(greatest_term_ms));
        let owner = Some((
            request.token,
            if self.holds_a_lock { NEVER } else { now.plus(request.term_ms) },
        ));
        self.store.data.rows.insert(node, Row { owner, mark, ..row });
        Grant { node, floor: row.floor, ceiling: mark, limit, greatest_term_ms }
    }
}

impl Session for MemorySession<'_> {
    fn claim(&mut self, nodes: Range<Node>, request: GrantRequest) -> StoreResult<Option<Grant>> {
        let history = self.prepare((&request).into())?;
        let Memory { flaw, layout, ref data, .. } = *self.store;
        let lift = history.least_floor(&layout.geometry);
        let good_enough = layout.geometry.tick_at(request.now).max(lift.next());
        let is_open = |node| !self.store.is_held(node) && !data.reasons.contains_key(&node);

        // Of the nodes with no row only the lowest matters.
        let unused =
            (nodes.start.0..nodes.end.0).map(Node).find(|node| !data.rows.contains_key(node));
        let candidates = data.rows.range(nodes).map(|(node, _)| *node).chain(unused);
        let is_own = |node| self.owned(node, request.token).is_some();
        let free = candidates.filter(|node| is_own(*node) || is_open(*node));
        let Some(node) = free.min_by_key(|node| {
            (!is_own(*node), self.row(*node).mark.next().max(good_enough), *node)
        }) else {
            return Ok(None);
        };
        let row = self.row(node);
        let lift = if Some(node) == unused && flaw == Some(Flaw::LiftsOnlyUsedNodes) {
            Tick(0)
        } else {
            lift
        };
        let floor = if is_own(node) { row.floor } else { row.mark }.max(lift);
        Ok(Some(self.raise(
            node,
            Row { floor, mark: row.mark.max(lift), ..row },
            request,
            &history,
        )))
    }

    fn extend(
        &mut self,
        node: Node,
        owner: Token,
        request: GrantRequest,
    ) -> StoreResult<Extension> {
        let history = self.prepare((&request).into())?;
        let survived = |Row { owner, floor, .. }: &Row| {
            let geometry = &self.store.layout.geometry;
            let counted =
                |expiry| if self.store.kind == Kind::Locking { UnixMs(0) } else { expiry };
            owner.is_some_and(|(_, expiry)| history.spares(geometry, counted(expiry), *floor))
                || self.store.flaw == Some(Flaw::SparesExpiredOwners)
        };
        let own = self.owned(node, owner).or(self.owned(node, request.token));
        if let Some(row) = own.filter(survived) {
            return Ok(Ok(self.raise(node, row, request, &history)));
        }
        let row @ Row { owner, floor, mark } = self.row(node);
        let found = Found { owner: owner.map(|(token, _)| token), floor, mark };
        Ok(Err(match (own, owner) {
            // The process lets go of its lock.
            (Some(_), _) if self.holds_a_lock => {
                self.store.data.rows.insert(node, Row { owner: None, ..row });
                found
            }
            _ if self.holds_a_lock => Found::default(),
            // A lock shows no token.
            (_, Some((_, NEVER))) => Found { owner: None, floor: mark, mark },
            _ => found,
        }))
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> StoreResult<()> {
        if let Some(row) = self.owned(node, token) {
            let mark = last.clamp(row.floor, row.mark);
            self.store.data.rows.insert(node, Row { owner: None, mark, ..row });
        }
        Ok(())
    }

    fn report_loss(&mut self, loss: Loss, now: UnixMs) -> StoreResult<()> {
        self.prepare(Caller { now, loss: Some(loss) }).map(drop)
    }
}
