//! Finds the host to use, agrees on TLS with it, and logs in.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use tokio_postgres::{
    Client, Config, Connection, Error, Socket,
    config::{SslMode, SslNegotiation},
    error::SqlState,
    tls::{MakeTlsConnect, TlsConnect},
};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{address::Address, hosts::Host};
use crate::store::remote::{Failure, Tls, TlsMode, first_that_works};

/// A client, and the connection that must be polled for it to work.
pub(super) type Session = (Client, Connection<Socket, Stream>);

type Stream = <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream;
type Rustls = <MakeRustlsConnect as MakeTlsConnect<Socket>>::TlsConnect;

pub(super) async fn log_in(address: &Address) -> Result<Session, Failure> {
    let mut config = address.config.clone();
    if let Some(source) = &address.password_source {
        config.password(source.fetch().await?);
    }
    let attempt = |host: &Host| {
        (host.to_string(), log_in_at(host.clone(), config.clone(), address.tls.clone()))
    };
    first_that_works(address.hosts.iter().map(attempt).collect()).await
}

/// Makes a second try where libpq does: `allow` and `prefer` take whichever the server accepts.
async fn log_in_at(host: Host, mut config: Config, tls: Tls) -> Result<Session, Failure> {
    config.host(&host.name).port(host.port);
    if let Some(address) = host.address {
        config.hostaddr(address);
    }
    // The server never offers TLS on a Unix socket, and libpq does not ask for it there.
    let mode = if host.is_socket() { TlsMode::Disable } else { tls.mode() };
    let used_tls = Arc::new(AtomicBool::new(false));
    let (first_way, second_way) = match mode {
        TlsMode::Disable => (SslMode::Disable, None),
        TlsMode::Allow => (SslMode::Disable, Some(SslMode::Prefer)),
        TlsMode::Prefer => (SslMode::Prefer, Some(SslMode::Disable)),
        _ => (SslMode::Require, None),
    };
    let connector = |way| {
        let mut client = if way == SslMode::Disable { Tls::unused()? } else { tls.config()? };
        if config.get_ssl_negotiation() == SslNegotiation::Direct {
            client.alpn_protocols.push(b"postgresql".into());
        }
        Ok::<_, Failure>(ObservedTls {
            inner: MakeRustlsConnect::new(client),
            used: used_tls.clone(),
        })
    };
    let first = match config.clone().ssl_mode(first_way).connect(connector(first_way)?).await {
        Ok(session) => return Ok(session),
        Err(error) => error,
    };
    let other_way_may_work =
        if mode == TlsMode::Allow { first.as_db_error().is_some() } else { used_tls.load(Relaxed) };
    let Some(way) = second_way.filter(|_| other_way_may_work) else {
        return Err(first.into());
    };
    let second = config.clone().ssl_mode(way).connect(connector(way)?).await;
    second.map_err(|second| more_telling(first, second).into())
}

/// A server that takes only one of TLS and plain text refuses the other by its `pg_hba.conf`, or by
/// PgBouncer's equivalent. That refusal says nothing about why the one that it takes failed.
fn more_telling(first: Error, second: Error) -> Error {
    let by_rule = second.as_db_error().is_some_and(|error| {
        *error.code() == SqlState::INVALID_AUTHORIZATION_SPECIFICATION
            && error.message().contains("pg_hba.conf")
            || error.message() == "SSL required"
    });
    if by_rule { first } else { second }
}

/// The client's TLS, with a note of whether the server took up the offer. The client does not tell.
#[derive(Clone)]
struct ObservedTls<T> {
    inner: T,
    used: Arc<AtomicBool>,
}

impl MakeTlsConnect<Socket> for ObservedTls<MakeRustlsConnect> {
    type Stream = Stream;
    type TlsConnect = ObservedTls<Rustls>;
    type Error = <MakeRustlsConnect as MakeTlsConnect<Socket>>::Error;

    fn make_tls_connect(&mut self, host: &str) -> Result<ObservedTls<Rustls>, Self::Error> {
        let inner = MakeTlsConnect::<Socket>::make_tls_connect(&mut self.inner, host)?;
        Ok(ObservedTls { inner, used: self.used.clone() })
    }
}

impl<T: TlsConnect<Socket>> TlsConnect<Socket> for ObservedTls<T> {
    type Stream = T::Stream;
    type Error = T::Error;
    type Future = T::Future;

    fn connect(self, socket: Socket) -> T::Future {
        self.used.store(true, Relaxed);
        self.inner.connect(socket)
    }
}
