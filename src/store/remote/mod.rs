//! What the stores on a server share: everything but the client and the program that it sends.

mod failure;
mod link;
mod reply;
mod tls;
mod url;

use std::{
    boxed::Box,
    fmt, format,
    ops::{Range, RangeInclusive},
    string::String,
    thread,
    time::{Duration, Instant},
    vec::Vec,
};

pub(super) use self::{
    failure::Failure,
    tls::Tls,
    url::{Url, bad_url},
};
use self::{link::Link, reply::Reply};
use super::{
    NodeRecord, StoreError, StoreErrorKind,
    protocol::{Grant, GrantRequest, Namespace, Scope, Session, Token},
};
use crate::layout::{Node, Tick, millis};

/// Long enough to ride out an outage of 20 s.
pub(super) const DEFAULT_TERM: Duration = Duration::from_secs(30);

/// For each call. A 30 s grant that has ridden out 20 s has 5 s left: enough for one call that was
/// sent just too early, and for the next.
pub(super) const DEADLINE: Duration = Duration::from_secs(3);

/// A kind of server, at an address. It prints as both, and with no password.
///
/// A reply is a list of texts: none if there is no such namespace, and otherwise the server's time
/// in Unix ms, the namespace's format and layout, and then what the method names.
pub(super) trait Server: Clone + fmt::Display + Send + Sync + 'static {
    /// The version of the records that it reads and writes.
    const FORMAT: u64;
    type Connection;

    /// Connects and logs in.
    async fn connect(&self) -> Result<Self::Connection, Failure>;

    /// Whether either side is known to have closed the connection.
    fn is_closed(connection: &Self::Connection) -> bool;

    /// Carries out `call` atomically, unless the format or the layout is not the scope's, or the
    /// time is outside [`store_times`]. A grant is its node, floor and ceiling.
    async fn send(
        connection: &mut Self::Connection,
        scope: &Scope,
        call: &Call,
    ) -> Result<Vec<String>, Failure>;

    /// Each node's number, mark, expiry and holder. The last two are empty if it has no owner.
    async fn list(
        connection: &mut Self::Connection,
        namespace: &Namespace,
    ) -> Result<Vec<String>, Failure>;
}

pub(super) enum Call {
    /// Makes the namespace if it is missing.
    Open,
    Claim(Range<Node>, GrantRequest),
    Extend(Node, GrantRequest),
    Release(Node, Token, Tick),
}

/// The readings of the store's clock, in Unix ms, at which it may grant `request`.
pub(super) fn store_times(scope: &Scope, request: &GrantRequest) -> RangeInclusive<u64> {
    let leeway = millis(scope.term) / 2;
    request.now.0.saturating_sub(leeway)..=request.now.plus(leeway).0
}

/// A token as the records hold it.
pub(super) fn token_text(token: Token) -> String {
    format!("{:016x}", token.0)
}

pub(super) fn open<S: Server>(server: &S, scope: &Scope) -> Result<Box<dyn Session>, StoreError> {
    let mut session = RemoteSession { link: Link::new(server.clone()), scope: scope.clone() };
    session.send(&Call::Open)?;
    Ok(Box::new(session))
}

/// Runs on a thread of its own, since the caller's may be inside a runtime.
pub(super) fn list<S: Server>(server: &S, namespace: &str) -> Result<Vec<NodeRecord>, StoreError> {
    let namespace = Namespace::new(namespace)?;
    let read = || Link::new(server.clone()).call(async |to| S::list(to, &namespace).await);
    let texts =
        thread::scope(|threads| match thread::Builder::new().spawn_scoped(threads, read) {
            Ok(reader) => reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(error) => Err(Failure::from(error).at(server)),
        })?;
    Reply::parse(&texts, &namespace, S::FORMAT)?.map_or(Ok(Vec::new()), |reply| reply.records())
}

struct RemoteSession<S: Server> {
    link: Link<S>,
    scope: Scope,
}

impl<S: Server> RemoteSession<S> {
    fn send(&mut self, call: &Call) -> Result<Option<Grant>, StoreError> {
        let (scope, started) = (&self.scope, Instant::now());
        let texts = self.link.call(async |to| S::send(to, scope, call).await)?;
        // Making it again would forget the marks of holders who are still minting.
        let reply = Reply::parse(&texts, &scope.namespace, S::FORMAT)?.ok_or_else(|| {
            let name = scope.namespace.as_str();
            let cause = format!("the namespace {name:?} was deleted while in use; restore it");
            Failure::new(StoreErrorKind::Damaged, cause).at(self.link.server())
        })?;
        reply.check_layout(scope)?;
        if let Call::Claim(_, request) | Call::Extend(_, request) = call {
            let on_time = reply.check_clock(scope, request, started.elapsed());
            on_time.map_err(|failure| failure.at(self.link.server()))?;
        }
        reply.grant()
    }
}

impl<S: Server> Session for RemoteSession<S> {
    fn claim(
        &mut self,
        nodes: Range<Node>,
        request: GrantRequest,
    ) -> Result<Option<Grant>, StoreError> {
        self.send(&Call::Claim(nodes, request))
    }

    fn extend(&mut self, node: Node, request: GrantRequest) -> Result<Option<Grant>, StoreError> {
        self.send(&Call::Extend(node, request))
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> Result<(), StoreError> {
        self.send(&Call::Release(node, token, last)).map(drop)
    }
}
