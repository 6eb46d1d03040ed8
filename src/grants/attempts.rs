//! Finds a client's lease again after an answer was lost.
//!
//! Each extension replaces the token, and a client that gets no answer keeps the old one. So it
//! looks like the copy of a client whose original has renewed. To tell the two apart, a client draws
//! a number for each request, from which the next token is made, and lists those that got no answer.

use std::ops::Range;

use crate::{
    layout::{Node, Tick, UnixMs},
    store::protocol::{Extension, Grant, GrantRequest, Loss, Session, StoreResult, Token},
};

/// A session for one request.
pub(super) struct WithAttempts<'a> {
    session: &'a mut dyn Session,
    attempts: &'a [Token],
    /// A later token of this client's lease, which none of its attempts explains.
    unexplained: Option<(Node, Token)>,
}

impl<'a> WithAttempts<'a> {
    pub(super) fn new(session: &'a mut dyn Session, attempts: &'a [Token]) -> Self {
        Self { session, attempts, unexplained: None }
    }

    /// A client that lists no attempts leaves a node behind with each lost answer. In a full pool it
    /// frees that node, and leaves the mark alone, because a copy may be minting there after all.
    pub(super) fn free_abandoned_node(&mut self) -> StoreResult<bool> {
        let abandoned = self.unexplained.take().filter(|_| self.attempts.is_empty());
        let Some((node, token)) = abandoned else { return Ok(false) };
        self.session.release(node, token, Tick(i64::MAX.cast_unsigned())).map(|()| true)
    }
}

impl Session for WithAttempts<'_> {
    fn extend(
        &mut self,
        node: Node,
        owner: Token,
        request: GrantRequest,
    ) -> StoreResult<Extension> {
        let extension = self.session.extend(node, owner, request)?;
        let found = extension.err().and_then(|found| found.owner);
        let Some(later) = found.filter(|it| it.has_lineage_of(owner) && *it != owner) else {
            return Ok(extension);
        };
        // Two copies can list the same lost attempt. Their own are new, so only one of them succeeds.
        if self.attempts.iter().any(|attempt| owner.next(*attempt) == later) {
            return self.session.extend(node, later, request);
        }
        self.unexplained = Some((node, later));
        Ok(extension)
    }

    fn claim(&mut self, nodes: Range<Node>, request: GrantRequest) -> StoreResult<Option<Grant>> {
        self.session.claim(nodes, request)
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> StoreResult<()> {
        self.session.release(node, token, last)
    }

    fn report_loss(&mut self, loss: Loss, now: UnixMs) -> StoreResult<()> {
        self.session.report_loss(loss, now)
    }
}
