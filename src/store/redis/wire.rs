//! One socket to one Redis process, logged in.

use std::{fmt, path::PathBuf};

use redis::{AsyncConnectionConfig, RedisConnectionInfo, aio::MultiplexedConnection};
use tokio::task::JoinHandle;

use crate::store::remote::{Failure, PasswordSource, Tls, TlsMode, host_and_port, stream};

#[derive(Clone, PartialEq)]
pub(super) enum Endpoint {
    Tcp(String, u16),
    Socket(PathBuf),
}

impl Endpoint {
    /// Reads a `host:port` that the server here gave for a node of its cluster. An empty host
    /// stands for the server's own.
    pub(super) fn neighbour(&self, text: &str) -> Option<Self> {
        let (host, port) = text.rsplit_once(':')?;
        let host = match (host, self) {
            ("", Self::Tcp(own, _)) => own,
            ("" | "?", _) => return None,
            _ => host.trim_matches(['[', ']']),
        };
        Some(Self::Tcp(host.into(), port.parse().ok()?))
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(host, port) => f.write_str(&host_and_port(host, *port)),
            Self::Socket(path) => path.display().fmt(f),
        }
    }
}

/// All that it takes to connect, but where to.
#[derive(Clone)]
pub(super) struct Dialer {
    pub(super) login: RedisConnectionInfo,
    pub(super) tls: Tls,
    pub(super) password_source: Option<PasswordSource>,
}

impl Dialer {
    /// The client is handed a stream that has TLS already. Its own TLS uses the process's default
    /// provider, and panics if that is ambiguous.
    pub(super) async fn dial(&self, endpoint: &Endpoint) -> Result<Wire, Failure> {
        let mut login = self.login.clone().set_skip_set_lib_name();
        if let Some(source) = &self.password_source {
            login = login.set_password(source.fetch().await?);
        }
        let stream = match endpoint {
            Endpoint::Socket(path) => stream::unix(path).await?,
            // Redis cannot negotiate, so `prefer` has no way to fall back and `allow` none to step up.
            Endpoint::Tcp(host, port) if self.tls.mode() >= TlsMode::Prefer => {
                let tls = self.tls.config()?;
                stream::tls(stream::tcp(host, *port).await?, host, tls).await?
            }
            Endpoint::Tcp(host, port) => stream::tcp(host, *port).await?,
        };
        // The call has a deadline already, and the client's default is half a second.
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (redis, driver) =
            MultiplexedConnection::new_with_config(&login, stream, config).await?;
        Ok(Wire { endpoint: endpoint.clone(), redis, driver: tokio::spawn(driver) })
    }
}

pub(super) struct Wire {
    pub(super) endpoint: Endpoint,
    pub(super) redis: MultiplexedConnection,
    /// The client's task, which ends when the socket closes.
    driver: JoinHandle<()>,
}

impl Drop for Wire {
    /// The task would keep the socket open for as long as a reply is due.
    fn drop(&mut self) {
        self.driver.abort();
    }
}
