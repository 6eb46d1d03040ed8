//! The way from a host to the store, which loses, delays and repeats messages.

use std::{ops::Range, vec::Vec};

use fastrand::Rng;

use super::store::{Manner, Memory};
use crate::{
    layout::{Node, Tick},
    store::{
        StoreError, StoreErrorKind,
        protocol::{Grant, GrantRequest, Session, Token},
    },
};

#[derive(Clone, Debug)]
enum Message {
    Claim(Range<Node>, GrantRequest),
    Extend(Node, GrantRequest),
    Release(Node, Token, Tick),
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
        let _ = self.deliver(message, term_ms);
        true
    }

    fn deliver(&mut self, message: Message, term_ms: u64) -> Result<Option<Grant>, StoreError> {
        let mut session = self.store.session(term_ms);
        match message {
            Message::Claim(nodes, request) => session.claim(nodes, request),
            Message::Extend(node, request) => session.extend(node, request),
            Message::Release(node, token, last) => {
                session.release(node, token, last).map(|()| None)
            }
        }
    }
}

/// One host's use of the network.
pub(super) struct Link<'a> {
    pub(super) network: &'a mut Network,
    pub(super) term_ms: u64,
}

impl Link<'_> {
    fn send(&mut self, message: Message) -> Result<Option<Grant>, StoreError> {
        let (network, term_ms) = (&mut *self.network, self.term_ms);
        let timeout = || Err(StoreError::new(StoreErrorKind::Unavailable, "no answer"));
        if network.rng.u8(..100) >= network.fault_percent {
            return network.deliver(message, term_ms);
        }
        // A disk can fail, but nothing it is told arrives later.
        let faults = if network.store.manner == Manner::Locking { 1 } else { 4 };
        match network.rng.u8(..faults) {
            0 => timeout(),
            1 => network.deliver(message, term_ms).and(timeout()),
            2 => {
                network.late.push((message, term_ms));
                timeout()
            }
            _ => {
                network.late.push((message.clone(), term_ms));
                network.deliver(message, term_ms)
            }
        }
    }
}

impl Session for Link<'_> {
    fn claim(
        &mut self,
        nodes: Range<Node>,
        request: GrantRequest,
    ) -> Result<Option<Grant>, StoreError> {
        self.send(Message::Claim(nodes, request))
    }

    fn extend(&mut self, node: Node, request: GrantRequest) -> Result<Option<Grant>, StoreError> {
        self.send(Message::Extend(node, request))
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> Result<(), StoreError> {
        self.send(Message::Release(node, token, last)).map(drop)
    }
}
