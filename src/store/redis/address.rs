//! Where a Redis server is, and how to log in: its URL, read.

use std::{fmt, format, string::String};

use redis::{ConnectionAddr, ConnectionInfo, IntoConnectionInfo};

use crate::store::{
    StoreError,
    remote::{PasswordSource, Tls, TlsMode, Url, bad_url},
};

#[derive(Clone)]
pub(super) struct Address {
    /// It never asks the client for TLS; the client is handed a stream that has it.
    pub(super) info: ConnectionInfo,
    pub(super) tls: Tls,
    pub(super) password: Option<PasswordSource>,
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self, StoreError> {
        let (scheme, mut url) =
            Url::parse(url, &["redis", "rediss", "valkey", "valkeys", "unix", "redis+unix"])?;
        let secure = matches!(scheme, "rediss" | "valkeys");
        let tls = Tls::take_from(&mut url, secure)?;
        // Nothing here needs RESP3.
        url.take("protocol");
        let (scheme, parameters): (_, &[_]) = match scheme {
            "unix" | "redis+unix" if tls.mode() >= TlsMode::Prefer => {
                return Err(bad_url("it asks for TLS on a Unix socket; remove that"));
            }
            "unix" | "redis+unix" => ("unix", &["db", "user", "pass"]),
            _ => ("redis", &[]),
        };
        url.allow_only(parameters)?;
        // Neither parser's complaints quote the URL.
        let url = url::Url::parse(&url.with_scheme(scheme)).map_err(complaint)?;
        Ok(Self { info: url.into_connection_info().map_err(complaint)?, tls, password: None })
    }
}

fn complaint(error: impl fmt::Display) -> StoreError {
    let fault: String = format!("{error}").replace(" - InvalidClientConfig", "").to_lowercase();
    bad_url(fault + "; the form is redis://user:password@host:port/database")
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.info.addr() {
            ConnectionAddr::Tcp(host, port) if host.contains(':') => {
                write!(f, "Redis at [{host}]:{port}")
            }
            address => write!(f, "Redis at {address}"),
        }
    }
}
