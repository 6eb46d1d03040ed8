//! Makes each call on both the real store and the model, and checks the answers.

use std::{ops::Range, time::Duration};

use fastrand::Rng;

use super::{
    LAYOUT, NAMESPACE, Tally,
    ledger::{Ledger, Write},
    stores::RealStore,
};
use crate::{
    clock::{Clock, SystemClock},
    layout::{Node, Tick, UnixMs, millis},
    simulation::{
        network::{Message, Sender, no_answer},
        store::{Data, Kind, Memory, Server},
    },
    store::{
        StoreResult,
        protocol::{
            Contents, Extension, Found, Grant, GrantRequest, Loss, Namespace, Relabel, Scope,
            Session, Token,
        },
    },
};

/// A real store, and the model that has had the same calls.
pub(super) struct Pair<'a> {
    real: &'a dyn RealStore,
    model: Memory,
    /// The tokens by which processes have locked nodes in a directory.
    locks: Vec<Token>,
    backup: Option<(Data, Write)>,
    pub(super) ledger: Ledger,
    pub(super) rng: Rng,
    pub(super) tally: &'a mut Tally,
    pub(super) events: Vec<String>,
}

/// A session with the real store.
pub(super) struct Connection {
    session: Box<dyn Session>,
    scope: Scope,
    locks: Vec<Token>,
}

/// A connection whose calls are checked, and of which some go wrong.
pub(super) struct Checked<'a, 'b>(pub(super) &'a mut Pair<'b>, pub(super) &'a mut Connection);

impl<'a> Pair<'a> {
    pub(super) fn new(real: &'a dyn RealStore, rng: Rng, tally: &'a mut Tally) -> Self {
        // It starts on a tick, and so far ahead that the machine's clock never passes it.
        let now = UnixMs((SystemClock::new().unix_ms() / 1000 + 3600) * 1000);
        real.delete_everything();
        real.set_clock(now);
        Self {
            real,
            model: Memory::new(real.kind(), *LAYOUT, now),
            locks: Vec::new(),
            backup: None,
            ledger: Ledger::default(),
            rng,
            tally,
            events: Vec::new(),
        }
    }

    pub(super) fn now(&self) -> UnixMs {
        self.model.now
    }

    pub(super) fn set_clock(&mut self, now: UnixMs) {
        self.real.set_clock(now);
        self.model.now = now;
    }

    pub(super) fn connect(&self, term: Duration, is_for_clients: bool) -> Connection {
        let (namespace, holder) = (namespace(), "a holder".into());
        let scope = Scope { namespace, layout: *LAYOUT, term, holder, is_for_clients };
        Connection { session: self.real.backend().open(&scope).unwrap(), scope, locks: Vec::new() }
    }

    /// As when its process ends.
    pub(super) fn disconnect(&mut self, connection: Connection) {
        connection.locks.iter().for_each(|token| self.model.unlock(*token));
    }

    /// Makes the namespace, and brings its lift up to date, as each command of an operator does first.
    pub(super) fn claim_no_node(&mut self, connection: &mut Connection) {
        let (token, term_ms) = (Token(self.rng.u64(..)), millis(connection.scope.term));
        let request = GrantRequest { token, until: Tick(0), now: self.now(), term_ms };
        self.call(connection, &Message::Claim(Node(0)..Node(0), request)).unwrap_err();
    }

    /// Reserves a node, or opens one that is reserved, and compares what the store then lists.
    pub(super) fn relabel(&mut self, node: Node, mark: Tick) {
        // With no holder to ask, a directory goes by the machine's clock. The model follows it there.
        let now = self.now();
        if self.model.kind == Kind::Locking {
            self.model.now = UnixMs(SystemClock::new().unix_ms());
        }
        let reason_in = |contents: &Contents| {
            let record = contents.nodes.iter().find(|record| record.node() == node.0);
            record.and_then(|record| record.reservation().map(String::from))
        };
        let from = reason_in(&self.contents().unwrap());
        let to = from.is_none().then(|| "an old writer".into());
        let step = Relabel { node, from, to, mark };
        self.events.push(format!("  {step:?}"));
        self.real.backend().relabel(&namespace(), &LAYOUT, std::slice::from_ref(&step)).unwrap();
        self.model.relabel(&step);

        let contents = self.contents().unwrap();
        self.tally.relabelled_nodes += u64::from(reason_in(&contents) != step.from);
        for node in 0..LAYOUT.node_count() {
            let record = contents.nodes.iter().find(|record| record.node() == node);
            let mark = record.map(|it| LAYOUT.geometry.tick_at(UnixMs(it.mark_unix_ms())));
            let listed = (
                record.and_then(|record| record.reservation()),
                record.is_some_and(|record| record.holder().is_some()),
                mark.unwrap_or_default().max(contents.lift),
            );
            let modelled = self.model.standing(Node(node));
            let modelled = (modelled.reason.as_deref(), modelled.is_held, modelled.mark);
            assert_eq!(listed, modelled, "the store (left) lists node {node} unlike the model");
        }
        self.model.now = now;
    }

    pub(super) fn back_up(&mut self) {
        self.real.back_up();
        // A copy of a file does not have its lock.
        let mut copy = self.model.clone();
        self.locks.iter().for_each(|token| copy.unlock(*token));
        self.backup = Some((copy.data, self.ledger.last_write()));
    }

    /// Goes back to the backup, if there is one. In a fail-over, a server that has an identity shows that.
    pub(super) fn restore(&mut self, is_a_fail_over: bool) {
        let Some((data, last_write)) = self.backup.take() else { return };
        self.real.restore();
        let is_shown = is_a_fail_over && self.real.change_identity();
        if is_shown {
            self.model.restore(data);
        } else {
            self.model.data = data;
        }
        self.ledger.lost(last_write, is_shown);
    }

    pub(super) fn delete_everything(&mut self) {
        self.real.delete_everything();
        (self.model.data, self.model.server) = (Data::default(), Server::default());
        self.backup = None;
        self.ledger.lost(Write::default(), false);
    }

    fn contents(&self) -> Option<Contents> {
        patiently(|| self.real.backend().read_namespace(&namespace()))
    }

    fn holds_locks(&self, connection: &Connection) -> bool {
        self.model.kind == Kind::Locking && !connection.scope.is_for_clients
    }

    fn call(&mut self, connection: &mut Connection, message: &Message) -> Extension {
        let now = self.now();
        let lift_before = matches!(message, Message::ReportLoss(..))
            .then(|| self.contents().map_or(Tick(0), |contents| contents.lift));
        let answer = patiently(|| message.clone().send_over(&mut *connection.session));
        self.events.push(format!("  {message:?}\n    -> {answer:?}"));

        match (message, answer) {
            (Message::Claim(_, GrantRequest { token, .. }), Ok(grant)) => {
                self.ledger.claimed(grant, *token, now);
                if self.holds_locks(connection) {
                    self.locks.push(*token);
                    connection.locks.push(*token);
                }
            }
            (Message::Claim(nodes, _), Err(_)) => {
                self.tally.full_pools += u64::from(nodes.end.0 > nodes.start.0 + 1);
            }
            (Message::Extend(_, owner, _), Ok(grant)) => self.ledger.granted(grant, *owner, now),
            (Message::Extend(..), Err(_)) => self.tally.refused_extensions += 1,
            (Message::Release(node, token, last), _) => self.ledger.released(*node, *token, *last),
            (Message::ReportLoss(loss, _), _) => {
                let is_news = Some(loss.ceiling) > lift_before;
                self.tally.reported_losses += u64::from(is_news);
                self.ledger.reported(*loss, is_news);
            }
        }
        self.compare(connection, message, answer);
        answer
    }

    fn compare(&mut self, connection: &Connection, message: &Message, answer: Extension) {
        // Where a holder finds its namespace gone, the model would make a new one. No store does that.
        let is_gone = self.model.kind == Kind::Expiring && self.model.data.history.is_none();
        if is_gone && !matches!(message, Message::Claim(..)) {
            if self.real.lifts_for_a_missing_namespace() {
                self.model.restore(Data::default());
            } else if matches!(message, Message::Extend(..)) {
                return assert_eq!(answer, Err(Found::default()));
            }
        }
        let term_ms = millis(connection.scope.term);
        let mut session = match connection.scope.is_for_clients {
            true => self.model.client_session(term_ms),
            false => self.model.session(term_ms),
        };
        let modelled = message.clone().send_over(&mut session).unwrap();
        let [real, modelled] =
            [answer, modelled].map(|it| it.map_err(|found| self.meaning_of(found, message)));
        assert_eq!(real, modelled, "the store (left) answers unlike the model");
        self.tally.compared_answers += 1;

        if answer.is_ok() && self.model.kind == Kind::Forgetful {
            let runs = connection.session.fragile_reservations();
            for node in (0..LAYOUT.node_count()).map(Node) {
                let is_reserved = self.model.standing(node).reason.is_some();
                let is_told = runs.iter().any(|run| run.contains(&node));
                assert_eq!(is_told, is_reserved, "{node:?}, where the grant tells of {runs:?}");
            }
        }
    }

    /// What a lease reads from the record that refused its extension. The rest differs by format, as
    /// when Redis writes the lift into each record.
    fn meaning_of(&self, found: Found, message: &Message) -> (Option<Token>, Tick) {
        let Message::Extend(_, own, _) = message else { return (None, Tick(0)) };
        let history = self.model.data.history.as_ref();
        let lift = history.map_or(Tick(0), |history| history.least_floor(&LAYOUT.geometry));
        match found.owner {
            Some(owner) if owner.has_lineage_of(*own) => (Some(owner), found.mark),
            Some(_) => (None, found.floor.max(lift)),
            None => (None, found.mark.max(lift)),
        }
    }
}

impl Checked<'_, '_> {
    fn sender(&mut self) -> impl Session {
        let Self(pair, connection) = self;
        Sender(|message| {
            // A call to a disk can fail, but then has had no effect.
            match (pair.rng.u8(..30), pair.holds_locks(connection)) {
                (0, _) => no_answer(),
                (1, false) => {
                    let _lost = pair.call(connection, &message);
                    no_answer()
                }
                (2, false) => {
                    let _first = pair.call(connection, &message);
                    Ok(pair.call(connection, &message))
                }
                _ => Ok(pair.call(connection, &message)),
            }
        })
    }
}

impl Session for Checked<'_, '_> {
    fn claim(&mut self, nodes: Range<Node>, request: GrantRequest) -> StoreResult<Option<Grant>> {
        self.sender().claim(nodes, request)
    }

    fn extend(
        &mut self,
        node: Node,
        owner: Token,
        request: GrantRequest,
    ) -> StoreResult<Extension> {
        self.sender().extend(node, owner, request)
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> StoreResult<()> {
        self.sender().release(node, token, last)
    }

    fn report_loss(&mut self, loss: Loss, now: UnixMs) -> StoreResult<()> {
        self.sender().report_loss(loss, now)
    }

    fn fragile_reservations(&self) -> &[Range<Node>] {
        self.1.session.fragile_reservations()
    }
}

fn namespace() -> Namespace {
    Namespace::new(NAMESPACE).unwrap()
}

/// On a loaded machine a call can run out of time. The protocol lets any call be made again.
fn patiently<T>(mut call: impl FnMut() -> StoreResult<T>) -> T {
    let answers = (0..5).map(|_| call());
    let mut final_answers = answers.filter(|it| !it.as_ref().is_err_and(|it| it.is_transient()));
    final_answers.next().expect("the store does not answer").unwrap()
}
