//! What a holder remembers between two calls. A snapshot of the process copies all of it.

use std::time::Duration;

use crate::{
    layout::{Node, Tick, UnixMs, millis},
    store::{
        StoreResult,
        protocol::{Grant, GrantRequest, Session, Token},
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum State {
    Unclaimed(Wish),
    Held(Held),
    /// The engine has no grant, and the store has yet to confirm the release at this last tick.
    Returning(Held, Tick),
}

impl State {
    pub(super) const FRESH: Self =
        Self::Unclaimed(Wish { token: None, last_node: None, forgotten: None });
}

/// What the next claim asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Wish {
    /// That of a claim that has not been granted. It may have taken effect all the same, so the
    /// next claim uses it too, and finds that node.
    pub(super) token: Option<Token>,
    /// The node that was lost. It is asked for first.
    pub(super) last_node: Option<Node>,
    /// The ceiling of a grant that the store has forgotten.
    pub(super) forgotten: Option<Tick>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Held {
    pub(super) node: Node,
    pub(super) token: Token,
    /// The next token, in an extension that got no answer. The node may have either of the two.
    pub(super) proposed: Option<Token>,
    /// That of the last grant that went to the engine under this claim, or 0.
    pub(super) ceiling: Tick,
    /// By this host's clock, the store keeps the node for this holder until then. `None` in a
    /// directory, which keeps it for as long as the process lives.
    pub(super) expiry: Option<UnixMs>,
    /// Whether the store was found to have an older record than this holder's last write.
    pub(super) is_forgotten: bool,
}

impl Held {
    pub(super) fn new(grant: &Grant, request: &GrantRequest, term: Duration) -> Self {
        let expiry = grant.limit.map(|_| request.now.plus(millis(term)));
        let (node, token) = (grant.node, request.token);
        Self { node, token, proposed: None, ceiling: Tick(0), expiry, is_forgotten: false }
    }

    pub(super) fn has_ended(&self, now: UnixMs) -> bool {
        self.expiry.is_some_and(|expiry| now >= expiry)
    }

    pub(super) fn release(&self, session: &mut dyn Session, last: Tick) -> StoreResult<()> {
        let mut tokens = [self.token].into_iter().chain(self.proposed);
        tokens.try_for_each(|token| session.release(self.node, token, last))
    }
}
