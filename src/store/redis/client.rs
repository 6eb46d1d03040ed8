//! Talking to Redis, and naming its errors.

use std::{
    format, io,
    string::{String, ToString},
    sync::Arc,
    vec::Vec,
};

use redis::{
    AsyncConnectionConfig, ConnectionAddr, ErrorKind, RedisError, Script, ScriptInvocation,
    aio::MultiplexedConnection,
};
use rustls::pki_types::ServerName;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
};
use tokio_rustls::TlsConnector;

use super::{REACH, address::Address};
use crate::{
    layout::millis,
    store::{
        StoreErrorKind::{Config, Damaged, Denied, Unavailable},
        protocol::{Ask, Namespace, Scope},
        remote::{Failure, Request, Server, store_times, token_text},
    },
};

pub(super) struct Connection {
    redis: MultiplexedConnection,
    script: Script,
}

impl Server for Address {
    const FORMAT: u64 = 1;
    type Connection = Connection;

    /// The client's own TLS uses the process's default provider, and panics if that is ambiguous.
    async fn connect(&self) -> Result<Connection, Failure> {
        let (host, port) = match self.info.addr() {
            ConnectionAddr::Tcp(host, port) => (host.as_str(), *port),
            #[cfg(unix)]
            ConnectionAddr::Unix(path) => {
                return self.log_in(tokio::net::UnixStream::connect(path).await?).await;
            }
            _ => return Err(Failure::new(Config, "this system has no such sockets; use TCP")),
        };
        let tls = self.tls.as_ref().map(|tls| tls.config()).transpose()?;
        let stream = TcpStream::connect((host, port)).await?;
        stream.set_nodelay(true)?;
        let Some(tls) = tls else {
            return self.log_in(stream).await;
        };
        let name = ServerName::try_from(host.to_string()).map_err(io::Error::other)?;
        self.log_in(TlsConnector::from(Arc::new(tls)).connect(name, stream).await?).await
    }

    async fn send(
        connection: &mut Connection,
        scope: &Scope,
        request: &Request,
    ) -> Result<Vec<String>, Failure> {
        let geometry = &scope.layout.geometry;
        let mut call = invocation(&connection.script, &scope.namespace);
        call.arg(("layout", scope.layout.to_string(), "last_tick", geometry.last_tick().0));
        call.arg(("epoch", geometry.epoch.0, "tick_ms", geometry.tick_ms, "reach", millis(REACH)));
        match request {
            Request::Open => call.arg(("action", "open")),
            Request::Claim(nodes, ask) => asking(&mut call, scope, ask)
                .arg(("action", "claim", "start", nodes.start.0, "stop", nodes.end.0))
                .arg(("holder", &scope.holder, "host_tick", geometry.tick_at(ask.now).0)),
            Request::Extend(node, ask) => {
                asking(&mut call, scope, ask).arg(("action", "extend", "node", node.0))
            }
            Request::Release(node, token, last) => call
                .arg(("action", "release", "node", node.0))
                .arg(("token", token_text(*token), "last", last.0)),
        };
        // The client sends it again only if the server lacks the script, and so has not run it.
        Ok(call.invoke_async(&mut connection.redis).await?)
    }

    async fn list(
        connection: &mut Connection,
        namespace: &Namespace,
    ) -> Result<Vec<String>, Failure> {
        let mut call = invocation(&connection.script, namespace);
        Ok(call.arg(("action", "list")).invoke_async(&mut connection.redis).await?)
    }
}

impl Address {
    async fn log_in(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> Result<Connection, Failure> {
        let settings = self.info.redis_settings().clone().set_skip_set_lib_name();
        // The call has a deadline already, and the client's default is half a second.
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (redis, driver) =
            MultiplexedConnection::new_with_config(&settings, stream, config).await?;
        tokio::spawn(driver);
        Ok(Connection { redis, script: Script::new(include_str!("store.lua")) })
    }
}

fn invocation<'a>(script: &'a Script, namespace: &Namespace) -> ScriptInvocation<'a> {
    let mut call = script.key(format!("snowmint:{}", namespace.as_str()));
    call.arg(("format", Address::FORMAT));
    call
}

fn asking<'a, 'b>(
    call: &'a mut ScriptInvocation<'b>,
    scope: &Scope,
    ask: &Ask,
) -> &'a mut ScriptInvocation<'b> {
    let (earliest, latest) = store_times(scope, ask).into_inner();
    call.arg(("token", token_text(ask.token), "ceiling", ask.until.0, "term", millis(scope.term)))
        .arg(("earliest", earliest, "latest", latest))
}

impl From<RedisError> for Failure {
    fn from(error: RedisError) -> Self {
        // A script's errors end with its hash and a line number.
        let detail = error.detail().and_then(|detail| detail.split(" script: ").next());
        let detail = detail.unwrap_or_default().trim_end_matches('.');
        // A refusal within a script, or of the client's `SELECT`, comes with no code of its own.
        let says = |words: &[&str]| words.iter().any(|words| detail.contains(words));
        let (kind, remedy) = match (error.kind(), error.code()) {
            // These two can quote what was sent.
            (ErrorKind::AuthenticationFailed, _) => {
                return Self::new(Denied, "it refused the user or the password; check them");
            }
            (ErrorKind::Parse, _) => {
                return Self::new(Unavailable, "its answer is not Redis's; check the port and TLS");
            }
            (_, None) if error.is_connection_dropped() => {
                let cause =
                    format!("it hung up ({error}); check that it runs, and if it expects TLS");
                return Self::new(Unavailable, cause);
            }
            (_, None) => return Self::of_transport(&error),
            _ if says(&["Authentication required", "unauthenticated"]) => {
                (Denied, "; it wants a password, so put one in the URL")
            }
            (_, Some(code)) if code == "NOPERM" || says(&["no permissions", "can't run"]) => {
                (Denied, "; give the user the ACL rules in snowmint's docs")
            }
            (_, Some("DAMAGED" | "WRONGTYPE")) => {
                (Damaged, "; delete the namespace's key, which is safe")
            }
            (_, Some("READONLY")) => (Unavailable, "; the store needs the primary"),
            (_, Some("MOVED")) => (Config, "; the store does not follow Redis Cluster's redirects"),
            _ if says(&["DB index"]) => (Config, "; name another database"),
            _ => (Unavailable, ""),
        };
        Self::new(kind, format!("{} {detail}{remedy}", error.code().unwrap_or_default()))
    }
}
