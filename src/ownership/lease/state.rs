//! What a holder remembers between two calls. A snapshot of the process copies all of it.

use crate::{
    layout::{Node, Tick, UnixMs},
    store::{
        StoreResult,
        protocol::{Grant, GrantRequest, Loss, Session, Token},
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum State {
    Unclaimed(NextClaim),
    Held(Held),
    /// The engine has no grant, and the store has yet to confirm the release at this last tick.
    Returning(Held, Tick),
}

impl State {
    pub(super) const FRESH: Self = Self::Unclaimed(NextClaim { token: None, last_node: None });
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct NextClaim {
    /// That of a claim that has not been granted. It may have taken effect all the same, so the
    /// next claim uses it too, and finds that node.
    pub(super) token: Option<Token>,
    /// The node that was lost. It is asked for first.
    pub(super) last_node: Option<Node>,
}

/// A node that the store has granted. A client's receipt carries this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Held {
    pub(crate) node: Node,
    pub(crate) token: Token,
    /// The next token, in an extension that got no answer. The node may have either of the two.
    pub(crate) proposed: Option<Token>,
    /// That of the last grant that went to the engine under this claim, or 0.
    pub(crate) ceiling: Tick,
    /// By this host's clock, the store keeps the node for this holder until then. `None` for a
    /// process in a directory, which keeps it for as long as the process lives.
    pub(crate) expiry: Option<UnixMs>,
    pub(crate) greatest_term_ms: u64,
    /// Whether that expiry is only the first term's.
    pub(crate) is_on_first_term: bool,
}

impl Held {
    pub(super) fn new(grant: &Grant, request: &GrantRequest, is_on_first_term: bool) -> Self {
        let Grant { node, greatest_term_ms, .. } = *grant;
        let (token, expiry) =
            (request.token, grant.limit.map(|_| request.now.plus(request.term_ms)));
        Self {
            node,
            token,
            proposed: None,
            ceiling: Tick(0),
            expiry,
            greatest_term_ms,
            is_on_first_term,
        }
    }

    pub(crate) fn has_ended(&self, now: UnixMs) -> bool {
        self.expiry.is_some_and(|expiry| now >= expiry)
    }

    /// What to report if the store has forgotten this grant.
    pub(super) fn loss(&self) -> Loss {
        Loss { ceiling: self.ceiling, greatest_term_ms: self.greatest_term_ms }
    }

    pub(super) fn release(&self, session: &mut dyn Session, last: Tick) -> StoreResult<()> {
        let mut tokens = [self.token].into_iter().chain(self.proposed);
        tokens.try_for_each(|token| session.release(self.node, token, last))
    }
}
