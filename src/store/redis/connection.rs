//! A connection to Redis.

use std::{
    io,
    string::{String, ToString},
    sync::Arc,
    vec::Vec,
};

use redis::{AsyncConnectionConfig, ConnectionAddr, ScriptInvocation, aio::MultiplexedConnection};
use rustls::pki_types::ServerName;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    task::JoinHandle,
};
use tokio_rustls::TlsConnector;

use super::address::Address;
use crate::store::{
    StoreErrorKind::Config,
    remote::{Failure, TlsMode},
};

pub(super) struct Connection {
    redis: MultiplexedConnection,
    /// The client's task, which ends when the socket closes.
    driver: JoinHandle<()>,
}

impl Connection {
    /// The client's own TLS uses the process's default provider, and panics if that is ambiguous.
    pub(super) async fn open(address: &Address) -> Result<Self, Failure> {
        let (host, port) = match address.info.addr() {
            ConnectionAddr::Tcp(host, port) => (host.as_str(), *port),
            #[cfg(unix)]
            ConnectionAddr::Unix(path) => {
                return Self::log_in(address, tokio::net::UnixStream::connect(path).await?).await;
            }
            _ => return Err(Failure::new(Config, "this system has no such sockets; use TCP")),
        };
        let tls =
            (address.tls.mode() >= TlsMode::Prefer).then(|| address.tls.config()).transpose()?;
        let stream = TcpStream::connect((host, port)).await?;
        stream.set_nodelay(true)?;
        let Some(tls) = tls else {
            return Self::log_in(address, stream).await;
        };
        let name = ServerName::try_from(host.to_string()).map_err(io::Error::other)?;
        Self::log_in(address, TlsConnector::from(Arc::new(tls)).connect(name, stream).await?).await
    }

    async fn log_in(
        address: &Address,
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> Result<Self, Failure> {
        let mut settings = address.info.redis_settings().clone().set_skip_set_lib_name();
        if let Some(source) = &address.password {
            settings = settings.set_password(source.fetch().await?);
        }
        // The call has a deadline already, and the client's default is half a second.
        let config = AsyncConnectionConfig::new().set_response_timeout(None);
        let (redis, driver) =
            MultiplexedConnection::new_with_config(&settings, stream, config).await?;
        Ok(Self { redis, driver: tokio::spawn(driver) })
    }

    /// The keys that match a pattern.
    pub(super) async fn keys(&mut self, pattern: &str) -> Result<Vec<String>, Failure> {
        let (mut keys, mut cursor) = (Vec::new(), 0_u64);
        loop {
            let mut scan = redis::cmd("SCAN");
            scan.arg((cursor, "MATCH", pattern, "COUNT", 10_000));
            let (next, found): (u64, Vec<String>) = scan.query_async(&mut self.redis).await?;
            keys.extend(found);
            if next == 0 {
                return Ok(keys);
            }
            cursor = next;
        }
    }

    pub(super) fn is_closed(&self) -> bool {
        self.driver.is_finished()
    }

    pub(super) async fn run(
        &mut self,
        script: &ScriptInvocation<'_>,
    ) -> Result<Vec<String>, Failure> {
        // The client sends it again only if the server lacks the script, and so has not run it.
        Ok(script.invoke_async(&mut self.redis).await?)
    }
}
