//! What the stores on a server share: everything but the client and the program that it sends.

mod failure;
mod hosts;
mod link;
mod password;
mod reply;
mod runtime;
mod tls;
mod url;
mod verifier;

use std::{boxed::Box, fmt, format, ops::Range, string::String, time::Instant, vec::Vec};

#[cfg(feature = "postgres")]
pub(super) use self::url::parse_port;
pub(super) use self::{
    failure::Failure,
    hosts::first_that_works,
    password::PasswordSource,
    runtime::Runtime,
    tls::{Tls, TlsMode},
    url::{Url, bad_url, host_and_port},
};
use self::{link::Link, reply::Reply};
use super::{
    StoreError,
    own_thread::on_own_thread,
    protocol::{Change, Contents, Grant, GrantRequest, Namespace, Scope, Session, Token},
    skew,
};
pub(super) use super::{
    protocol::{CALL_LIMIT, DEFAULT_TERM},
    skew::store_times,
};
use crate::layout::{Node, Tick};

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
    /// time is outside [`store_times`]. A grant is its node, floor, ceiling and limit.
    async fn send(
        connection: &mut Self::Connection,
        scope: &Scope,
        call: &Call,
    ) -> Result<Vec<String>, Failure>;

    /// As [`Backend::read_names`](super::protocol::Backend::read_names).
    async fn names(connection: &mut Self::Connection) -> Result<Vec<String>, Failure>;

    /// The lift in Unix ms and the reach in ms. Then each node's number, mark, expiry and holder, of
    /// which the last two are empty if it has no owner.
    async fn read(
        connection: &mut Self::Connection,
        namespace: &Namespace,
    ) -> Result<Vec<String>, Failure>;

    /// As [`Backend::change_namespace`](super::protocol::Backend::change_namespace).
    async fn change(
        connection: &mut Self::Connection,
        namespace: &Namespace,
        change: &Change,
    ) -> Result<bool, Failure>;
}

pub(super) enum Call {
    /// Shows that the server answers, and changes nothing.
    Open,
    Claim(Range<Node>, GrantRequest),
    Extend(Node, GrantRequest),
    Release(Node, Token, Tick),
}

/// A token as the records hold it.
pub(super) fn token_text(token: Token) -> String {
    format!("{:016x}", token.0)
}

pub(super) fn open<S: Server>(server: &S, scope: &Scope) -> Result<Box<dyn Session>, StoreError> {
    let link = Link::new(server.clone(), scope.term);
    let mut session = RemoteSession { link, scope: scope.clone() };
    session.send(&Call::Open)?;
    Ok(Box::new(session))
}

pub(super) fn names<S: Server>(server: &S) -> Result<Vec<String>, StoreError> {
    call_once(server, async |to| S::names(to).await)
}

pub(super) fn read<S: Server>(
    server: &S,
    namespace: &Namespace,
) -> Result<Option<Contents>, StoreError> {
    let texts = call_once(server, async |to| S::read(to, namespace).await)?;
    Reply::parse(&texts, namespace, S::FORMAT)?.map(|reply| reply.contents()).transpose()
}

pub(super) fn change<S: Server>(
    server: &S,
    namespace: &Namespace,
    change: &Change,
) -> Result<bool, StoreError> {
    call_once(server, async |to| S::change(to, namespace, change).await)
}

fn call_once<S: Server, T: Send>(
    server: &S,
    call: impl AsyncFnOnce(&mut S::Connection) -> Result<T, Failure> + Send,
) -> Result<T, StoreError> {
    on_own_thread(|| Link::new(server.clone(), DEFAULT_TERM).call(call))
}

struct RemoteSession<S: Server> {
    link: Link<S>,
    scope: Scope,
}

impl<S: Server> RemoteSession<S> {
    fn send(&mut self, call: &Call) -> Result<Option<Grant>, StoreError> {
        let (scope, started) = (&self.scope, Instant::now());
        let texts = self.link.call(async |to| S::send(to, scope, call).await)?;
        let Some(reply) = Reply::parse(&texts, &scope.namespace, S::FORMAT)? else {
            return Ok(None);
        };
        reply.check_layout(scope)?;
        if let Call::Claim(_, request) | Call::Extend(_, request) = call {
            skew::check(self.link.server(), scope, request, reply.now, started.elapsed())?;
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
