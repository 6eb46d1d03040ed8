//! The stores whose server carries out a whole call by itself: PostgreSQL and Redis.

use std::{fmt, ops::Range, time::Instant};

use super::{DEFAULT_TERM, Dial, Failure, Halt, Link, Runtime, on_own_thread, reply::Reply};
use crate::{
    layout::{Layout, Node, Tick, UnixMs},
    store::protocol::{
        Backend, Change, Contents, Extension, Found, Grant, GrantRequest, Loss, Namespace, Relabel,
        Scope, Session, StoreResult, Token, skew,
    },
};

/// A kind of server, at an address. It prints as both, and with no password.
///
/// A reply is a list of texts: none if there is no such namespace, and otherwise the server's time
/// in Unix ms, the namespace's format and layout, and then what the method names.
pub(in crate::store) trait Server:
    Clone + fmt::Display + Send + Sync + 'static
{
    /// The version of the records that it reads and writes.
    const FORMAT: u64;
    /// As [`Backend::is_forgetful`].
    const IS_FORGETFUL: bool = false;
    type Connection;

    /// Connects and logs in.
    async fn connect(&self) -> Result<Self::Connection, Failure>;

    /// Refuses a term or a layout that the server cannot serve.
    fn check(_: &Scope) -> StoreResult<()> {
        Ok(())
    }

    /// Carries out `call` atomically, unless the format or the layout is not the scope's, or the
    /// time is outside [`skew::store_times`]. A grant is its node, floor, ceiling, limit and
    /// greatest term. A forgetful server adds its reserved nodes, as runs such as `0..4 7..8`. An
    /// extension that is refused gives the token, floor and mark of the record, if there is one.
    async fn send(
        connection: &mut Self::Connection,
        scope: &Scope,
        call: &Call,
    ) -> Result<Vec<String>, Failure>;

    /// As [`Backend::read_names`].
    async fn names(connection: &mut Self::Connection) -> Result<Vec<String>, Failure>;

    /// The lift in Unix ms and the reach in ms. Then each node's number, true mark, expiry, holder
    /// and reason for a reservation, of which the last three are empty if there is none.
    async fn read(
        connection: &mut Self::Connection,
        namespace: &Namespace,
    ) -> Result<Vec<String>, Failure>;

    /// As [`Backend::change_namespace`].
    async fn change(
        connection: &mut Self::Connection,
        namespace: &Namespace,
        change: &Change,
    ) -> Result<bool, Failure>;

    /// As [`Backend::relabel`].
    async fn relabel(
        connection: &mut Self::Connection,
        namespace: &Namespace,
        last_tick: Tick,
        steps: &[Relabel],
    ) -> Result<(), Failure>;
}

pub(in crate::store) enum Call {
    Claim {
        nodes: Range<Node>,
        request: GrantRequest,
        /// Whether this session has had a grant, and so knows that the store was once set up.
        is_running: bool,
    },
    Extend(Node, Token, GrantRequest),
    Release(Node, Token, Tick),
    ReportLoss(Loss, UnixMs),
}

/// A token as the records hold it.
pub(in crate::store) fn token_text(token: Token) -> String {
    format!("{:016x}", token.0)
}

impl<S: Server> Backend for S {
    fn is_forgetful(&self) -> bool {
        S::IS_FORGETFUL
    }

    fn open(&self, scope: &Scope) -> StoreResult<Box<dyn Session>> {
        S::check(scope)?;
        Ok(Box::new(ServerSession {
            link: Link::new(self.clone(), scope.term),
            scope: scope.clone(),
            is_running: false,
            reserved: Vec::new(),
        }))
    }

    fn read_names(&self) -> StoreResult<Vec<String>> {
        call_once(self, async |to| S::names(to).await)
    }

    fn read_namespace(&self, namespace: &Namespace) -> StoreResult<Option<Contents>> {
        let texts = call_once(self, async |to| S::read(to, namespace).await)?;
        Reply::parse(&texts, namespace, S::FORMAT)?.map(|reply| reply.contents()).transpose()
    }

    fn change_namespace(&self, namespace: &Namespace, change: &Change) -> StoreResult<bool> {
        call_once(self, async |to| S::change(to, namespace, change).await)
    }

    fn relabel(
        &self,
        namespace: &Namespace,
        layout: &Layout,
        steps: &[Relabel],
    ) -> StoreResult<()> {
        call_once(self, async |to| {
            S::relabel(to, namespace, layout.geometry.last_tick(), steps).await
        })
    }
}

impl<S: Server> Dial for S {
    type Connection = (S::Connection, Runtime);

    fn dial(&self, deadline: Instant) -> StoreResult<Self::Connection> {
        let runtime = Runtime::new(self)?;
        Ok((runtime.run(self, deadline, Failure::no_answer(false), self.connect())?, runtime))
    }
}

fn exchange<S: Server, T>(
    server: &S,
    (connection, runtime): &mut (S::Connection, Runtime),
    deadline: Instant,
    call: impl AsyncFn(&mut S::Connection) -> Result<T, Failure>,
) -> Result<T, Halt> {
    runtime.run(server, deadline, Failure::no_answer(true), call(connection)).map_err(Halt::Failed)
}

fn call_once<S: Server, T: Send>(
    server: &S,
    call: impl AsyncFn(&mut S::Connection) -> Result<T, Failure> + Sync,
) -> StoreResult<T> {
    on_own_thread(|| {
        let mut link = Link::new(server.clone(), DEFAULT_TERM);
        link.call(|server, to, deadline| exchange(server, to, deadline, &call))
    })
}

struct ServerSession<S: Server> {
    link: Link<S>,
    scope: Scope,
    is_running: bool,
    reserved: Vec<Range<Node>>,
}

impl<S: Server> ServerSession<S> {
    fn send(&mut self, call: &Call) -> StoreResult<Extension> {
        let (scope, started) = (&self.scope, Instant::now());
        self.link.call(|server, to, deadline| {
            let texts = exchange(server, to, deadline, async |to| S::send(to, scope, call).await)?;
            let Some(reply) = Reply::parse(&texts, &scope.namespace, S::FORMAT)? else {
                return Ok(Err(Found::default()));
            };
            reply.check_layout(scope)?;
            if let Call::Claim { request: GrantRequest { now, .. }, .. }
            | Call::Extend(.., GrantRequest { now, .. })
            | Call::ReportLoss(_, now) = call
            {
                skew::check(server, scope, *now, reply.now, started.elapsed())?;
            }
            self.reserved = reply.reserved_runs()?;
            Ok(reply.grant()?)
        })
    }
}

impl<S: Server> Session for ServerSession<S> {
    fn claim(&mut self, nodes: Range<Node>, request: GrantRequest) -> StoreResult<Option<Grant>> {
        let grant = self.send(&Call::Claim { nodes, request, is_running: self.is_running })?.ok();
        self.is_running |= grant.is_some();
        Ok(grant)
    }

    fn extend(
        &mut self,
        node: Node,
        owner: Token,
        request: GrantRequest,
    ) -> StoreResult<Extension> {
        self.send(&Call::Extend(node, owner, request))
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> StoreResult<()> {
        self.send(&Call::Release(node, token, last)).map(drop)
    }

    fn report_loss(&mut self, loss: Loss, now: UnixMs) -> StoreResult<()> {
        self.send(&Call::ReportLoss(loss, now)).map(drop)
    }

    fn set_holder(&mut self, name: &str) {
        name.clone_into(&mut self.scope.holder);
    }

    fn fragile_reservations(&self) -> &[Range<Node>] {
        &self.reserved
    }
}
