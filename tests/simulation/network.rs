//! The way from a host to the store, which loses, delays and repeats messages.

use std::ops::Range;

use fastrand::Rng;

use super::store::{Kind, Memory};
use crate::{
    layout::{Node, Tick, UnixMs},
    store::{
        StoreError, StoreResult,
        protocol::{Extension, Found, Grant, GrantRequest, Loss, Session, Token},
    },
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Message {
    Claim(Range<Node>, GrantRequest),
    Extend(Node, Token, GrantRequest),
    Release(Node, Token, Tick),
    ReportLoss(Loss, UnixMs),
}

impl Message {
    pub(super) fn deliver(self, store: &mut Memory, term_ms: u64) -> StoreResult<Extension> {
        self.send_over(&mut store.session(term_ms))
    }

    /// A claim that finds no node, a release and a report give the default [`Found`].
    pub(super) fn send_over(self, session: &mut dyn Session) -> StoreResult<Extension> {
        let nothing = Found::default();
        match self {
            Self::Claim(nodes, request) => {
                session.claim(nodes, request).map(|it| it.ok_or(nothing))
            }
            Self::Extend(node, owner, request) => session.extend(node, owner, request),
            Self::Release(node, token, last) => {
                session.release(node, token, last).map(|()| Err(nothing))
            }
            Self::ReportLoss(loss, now) => session.report_loss(loss, now).map(|()| Err(nothing)),
        }
    }
}

/// A session that hands each call to a function.
pub(super) struct Sender<F>(pub(super) F);

pub(super) fn no_answer() -> StoreResult<Extension> {
    Err(StoreError::unavailable("no answer"))
}

pub(super) struct Network {
    pub(super) store: Memory,
    /// Messages still on their way, each with its sender's term.
    late: Vec<(Message, u64)>,
    /// Of a hundred messages, how many go wrong.
    pub(super) fault_percent: u8,
    rng: Rng,
}

impl Network {
    pub(super) fn new(store: Memory, rng: Rng) -> Self {
        Self { store, late: Vec::new(), fault_percent: 0, rng }
    }

    /// Delivers one of the late messages, whose answer nobody waits for. `false` if there is none.
    pub(super) fn deliver_late(&mut self) -> bool {
        let Some(index) = self.rng.choice(0..self.late.len()) else {
            return false;
        };
        let (message, term_ms) = self.late.swap_remove(index);
        let _ = message.deliver(&mut self.store, term_ms);
        true
    }

    /// The network as a host with this term uses it.
    pub(super) fn session(&mut self, term_ms: u64) -> impl Session {
        Sender(move |message| self.send(message, term_ms))
    }

    fn send(&mut self, message: Message, term_ms: u64) -> StoreResult<Extension> {
        if self.rng.u8(..100) >= self.fault_percent {
            return message.deliver(&mut self.store, term_ms);
        }
        // A disk can fail, but nothing it is told arrives later.
        let faults = if self.store.kind == Kind::Locking { 1 } else { 4 };
        match self.rng.u8(..faults) {
            0 => no_answer(),
            1 => message.deliver(&mut self.store, term_ms).and(no_answer()),
            2 => {
                self.late.push((message, term_ms));
                no_answer()
            }
            _ => {
                self.late.push((message.clone(), term_ms));
                message.deliver(&mut self.store, term_ms)
            }
        }
    }
}

impl<F: FnMut(Message) -> StoreResult<Extension>> Session for Sender<F> {
    fn claim(&mut self, nodes: Range<Node>, request: GrantRequest) -> StoreResult<Option<Grant>> {
        self.0(Message::Claim(nodes, request)).map(Result::ok)
    }

    fn extend(
        &mut self,
        node: Node,
        owner: Token,
        request: GrantRequest,
    ) -> StoreResult<Extension> {
        self.0(Message::Extend(node, owner, request))
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> StoreResult<()> {
        self.0(Message::Release(node, token, last)).map(drop)
    }

    fn report_loss(&mut self, loss: Loss, now: UnixMs) -> StoreResult<()> {
        self.0(Message::ReportLoss(loss, now)).map(drop)
    }
}
